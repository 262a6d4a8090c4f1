"""Exports: `export` is the one call."""

from zstgan.export.run import export

__all__ = ["export"]
