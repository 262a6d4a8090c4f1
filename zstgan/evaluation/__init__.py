"""Measures a model on classes that it never trained on: `evaluate` is the one call."""

from zstgan.evaluation.run import evaluate

__all__ = ["evaluate"]
