"""Teaches the subject family's segmenter foreground and parts with no labels, by distilling a transformer."""
