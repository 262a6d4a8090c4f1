"""Clusters of directions."""

import torch
import torch.nn.functional as F
from torch import Tensor

_ROUNDS = 20
_MOST_POINTS = 50_000


def spherical_kmeans(points: Tensor, count: int, rng: torch.Generator) -> Tensor:
    """`count` unit vectors. With fewer points than that, some repeat."""
    points = F.normalize(points[torch.randperm(len(points), generator=rng)[:_MOST_POINTS]])
    centres = points[torch.arange(count) % len(points)]
    for _ in range(_ROUNDS):
        centres = F.normalize((1e-3 * centres).index_add(0, (points @ centres.T).argmax(dim=1), points))
    return centres
