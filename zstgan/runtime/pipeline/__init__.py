"""Translates files into files: specify what to make, plan the outputs, run, and record."""

from zstgan.runtime.pipeline.run import Outcome, translate_files
from zstgan.runtime.pipeline.specs import OutputSpec, class_sheet, interpolation, many_targets, one_target

__all__ = [
    "Outcome",
    "OutputSpec",
    "class_sheet",
    "interpolation",
    "many_targets",
    "one_target",
    "translate_files",
]
