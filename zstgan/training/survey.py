"""What the frozen backbone says of every training picture, computed once."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor

from zstgan.data.cache import scratch_array
from zstgan.nets.visual import BackboneEncoder
from zstgan.reporting import Reporter
from zstgan.training.examples import Examples


@dataclass(frozen=True)
class Survey:
    statistics: Tensor
    """The input of E_v's head."""
    subjects: Tensor
    """[pictures, 1, size / 4, size / 4], from 0 to 255."""


@torch.no_grad()
def take_survey(encoder: BackboneEncoder, examples: Examples, reporter: Reporter) -> Survey:
    side = examples.pixels.shape[1] // 4
    statistics = _table((len(examples), sum(encoder.statistic_sizes)), np.float32, examples.device)
    subjects = _table((len(examples), 1, side, side), np.uint8, examples.device)
    for indices, pictures in examples.in_chunks():
        maps = encoder.maps(pictures)
        subject = encoder.subject(maps)
        statistics[indices] = encoder.statistics(maps, subject)
        subjects[indices] = (subject * 255).round().byte()
        reporter.progress("Measuring pictures", (int(indices[-1]) + 1) / len(examples))
    return Survey(statistics, subjects)


def _table(shape: tuple[int, ...], dtype: DTypeLike, device: torch.device) -> Tensor:
    """On a CPU it stays in a file, so that memory does not grow with the data set."""
    return torch.from_numpy(scratch_array(shape, dtype)).to(device)
