"""What the frozen backbone says of every training picture, computed once."""

from dataclasses import dataclass

import torch
from torch import Tensor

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
    statistics = torch.empty(len(examples), sum(encoder.statistic_sizes), device=examples.device)
    subjects = torch.empty(len(examples), 1, side, side, dtype=torch.uint8, device=examples.device)
    for indices, pictures in examples.in_chunks():
        maps = encoder.maps(pictures)
        subject = encoder.subject(maps)
        statistics[indices] = encoder.statistics(maps, subject)
        subjects[indices] = (subject * 255).round().byte()
        reporter.progress("Measuring pictures", (int(indices[-1]) + 1) / len(examples))
    return Survey(statistics, subjects)
