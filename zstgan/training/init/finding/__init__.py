"""Teaches the subject family's finder foreground and parts with no labels, by distilling a transformer."""
