"""The model folder, which training writes and everything else reads."""
