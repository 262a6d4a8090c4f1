"""Translates files into files: decide what to draw, plan the outputs, run, and record."""

from zstgan.runtime.pipeline.drawings import Drawing, class_sheet, interpolation, many_targets, one_target
from zstgan.runtime.pipeline.run import Outcome, translate_files

__all__ = [
    "Drawing",
    "Outcome",
    "class_sheet",
    "interpolation",
    "many_targets",
    "one_target",
    "translate_files",
]
