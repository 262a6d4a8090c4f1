"""Training: `train` is the one call."""

from zstgan.training.run import train

__all__ = ["train"]
