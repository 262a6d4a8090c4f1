"""Trains the subject family's finder with no labels, by distilling a large frozen transformer."""

from zstgan.training.finding.cutting import cut_small_subjects
from zstgan.training.finding.distillation import teach_finder

__all__ = ["cut_small_subjects", "teach_finder"]
