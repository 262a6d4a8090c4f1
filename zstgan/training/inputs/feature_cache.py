"""The feature cache: the frozen backbone's statistics and masks of every training image, computed once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from numpy.typing import DTypeLike
from torch import Tensor

from zstgan.data.cache import scratch_array
from zstgan.nets.visual import BackboneEncoder
from zstgan.reporting import Reporter
from zstgan.training.inputs.cropping import crop_small_subjects
from zstgan.training.inputs.examples import Examples
from zstgan.training.networks import Networks, SubjectNetworks

Measures = tuple[Tensor, ...]
"""Some rows of each table of the cache, with masks and parts from 0 to 1."""


@dataclass(frozen=True)
class FeatureCache:
    statistics: Tensor
    """The input of E_v's head."""
    subjects: Tensor
    """Foreground masks from 0 to 255: a segmenter's at full size, or else at stride 4."""
    parts: Tensor | None = None
    """A segmenter's, from 0 to 255."""

    def tables(self) -> list[Tensor]:
        return [table for table in vars(self).values() if table is not None]


def cache_with_foreground(
    nets: Networks[BackboneEncoder, Any, Any], examples: Examples, reporter: Reporter
) -> FeatureCache:
    encoder = nets.visual_encoder

    def measure(indices: Tensor, images: Tensor) -> Measures:
        maps = encoder.maps(images)
        subject = encoder.subject(maps)
        return encoder.statistics(maps, subject), subject

    return _fill(measure, examples, reporter)


def cache_with_parts(nets: SubjectNetworks, examples: Examples, reporter: Reporter) -> FeatureCache:
    """Fills the cache with the segmenter's masks and parts, and crops images whose subject is small."""
    encoder, segmenter = nets.visual_encoder, nets.finder
    assert segmenter is not None

    def forward(images: Tensor) -> Measures:
        raw = encoder.raw_maps(images)
        found = segmenter.segment(images, raw[1:])
        mask, parts = found.main_mask(), found.parts
        statistics = encoder.statistics_with_parts(encoder.standardised(raw), F.avg_pool2d(mask, 4), parts)
        return statistics, mask, parts

    def measure(indices: Tensor, images: Tensor) -> Measures:
        measures = forward(images)
        were_cropped = crop_small_subjects(segmenter, nets.architecture, examples, indices, measures[1])
        return forward(examples.images(indices)) if were_cropped else measures

    return _fill(measure, examples, reporter)


@torch.no_grad()
def _fill(
    measure: Callable[[Tensor, Tensor], Measures], examples: Examples, reporter: Reporter
) -> FeatureCache:
    tables: list[Tensor] = []
    for indices, images in examples.in_chunks():
        statistics, *shares = measure(indices, images)
        rows = [statistics, *((x * 255).round().byte() for x in shares)]
        tables = tables or [
            _table((len(examples), *x.shape[1:]), x[:0].cpu().numpy().dtype, x.device) for x in rows
        ]
        for table, x in zip(tables, rows, strict=True):
            table[indices] = x
        reporter.progress("Measuring images", (int(indices[-1]) + 1) / len(examples))
    return FeatureCache(*tables)


def _table(shape: tuple[int, ...], dtype: DTypeLike, device: torch.device) -> Tensor:
    """On a CPU it stays in a file, so that memory does not grow with the data set."""
    return torch.from_numpy(scratch_array(shape, dtype)).to(device)
