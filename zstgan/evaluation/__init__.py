"""Measures a model on classes that it never trained on."""
