"""Tells a picture's subject from its background."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_WIDTH = 16


class Standardise(nn.Module):
    """Zero mean and unit deviation for each channel, by statistics measured once."""

    mean: Tensor
    gain: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("gain", torch.ones(channels))

    def fit(self, samples: Tensor, floor: float = 0.05) -> None:
        """`floor` times the median deviation keeps a channel that is nearly dead from being amplified."""
        deviation, mean = torch.std_mean(samples.transpose(0, 1).flatten(1), dim=1, correction=0)
        self.mean.copy_(mean)
        self.gain.copy_(1 / (deviation + floor * deviation.median() + 1e-4))

    def forward(self, x: Tensor) -> Tensor:
        shape = (-1, *[1] * (x.dim() - 2))
        return torch.addcmul((-self.mean * self.gain).view(shape), x, self.gain.view(shape))


class SubjectFinder(nn.Module):
    """Feature maps, finest first, to a logit for each position of the finest."""

    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        self.project = nn.ModuleList(nn.Conv2d(count, _WIDTH, 1) for count in channels)
        self.decide = nn.Conv2d(_WIDTH, 1, 1)

    def forward(self, maps: list[Tensor]) -> Tensor:
        hidden = self.project[-1](maps[len(self.project) - 1])
        for level in reversed(range(len(self.project) - 1)):
            finer = self.project[level](maps[level])
            hidden = finer + F.interpolate(hidden, size=finer.shape[2:], mode="bilinear")
        logits: Tensor = self.decide(F.relu(hidden))
        return logits
