"""The model folder: the one thing that passes from training to every consumer."""
