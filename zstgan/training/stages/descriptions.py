"""Samples and augments stage 1's descriptions, so that E_a generalises to unseen classes."""

import math

import torch
from torch import Tensor

from zstgan.config import AlignRecipe
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.devices import upload
from zstgan.training.statistics import class_means, thinned

_LEAST_OF_THE_MEAN = 0.7


class DescriptionSampler:
    def __init__(
        self, recipe: AlignRecipe, encoder: AttributeEncoder, descriptions: Tensor, labels: Tensor
    ) -> None:
        """`descriptions` are [choices, images, size]."""
        self._recipe, self._descriptions, self._labels = recipe, descriptions, labels.to(descriptions.device)
        self._means = torch.stack([class_means(choice, labels) for choice in descriptions]).mean(dim=0)
        self._noise: Tensor | None = None
        if torch.allclose(thinned(descriptions[0]), self._means[thinned(self._labels)], rtol=1e-3, atol=1e-6):
            # The fewer classes there are to pin each attribute down, the more noise it takes.
            classes, size = self._means.shape
            self._noise = recipe.attribute_noise * math.sqrt(size / classes) / encoder.standardise.gain

    def __call__(self, rows: Tensor, rng: torch.Generator) -> Tensor:
        count, device = len(rows), rows.device
        choices = torch.randint(len(self._descriptions), (count,), generator=rng)
        own = self._descriptions[upload(choices, device), rows]
        if self._noise is not None:
            return own + self._noise * upload(torch.randn(own.shape, generator=rng), device)
        chosen, nearness = torch.rand(2, count, 1, generator=rng)
        shares = (chosen < self._recipe.mean_share) * (1 - (1 - _LEAST_OF_THE_MEAN) * nearness)
        return torch.lerp(own, self._means[self._labels[rows]], upload(shares, device))
