"""Standardises channels by statistics that are measured once."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn


class Standardise(nn.Module):
    """Zero mean and unit deviation for each channel."""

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


def fit_each(layers: nn.ModuleList, maps: Iterable[Tensor]) -> None:
    """Fits a list of `Standardise` layers, one to each map."""
    for layer, features in zip(layers, maps, strict=True):
        cast(Standardise, layer).fit(features)
