"""Losses on the outline that a generator grows over the background."""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.sketch import growth_prior, nearness

_INWARD_PIXELS = 3
_EDGE_SHARE = 0.035  # of the side. A petal that reached the crop's edge would end on a straight line.


def growth_loss(alpha: Tensor, cover: Tensor, keep: Tensor, least_share: float) -> Tensor:
    """Asks that growth be opaque, connected, clear of the crop's edge, and fill a share of the band."""
    grown = alpha - cover
    band = ((growth_prior(cover, torch.zeros_like(keep)) > 0) * (1 - cover)).sum(dim=(1, 2, 3)) + 100

    def share(x: Tensor) -> Tensor:
        return x.sum(dim=(1, 2, 3)) / band

    wanted = least_share * F.relu(1 - 4 * keep[:, 0])
    amount = F.relu(wanted - share(grown)).square() + 0.3 * F.relu(share(grown) - 3 * wanted).square()
    loose = F.relu(grown - _inward(alpha, nearness(cover)))
    edge = max(1, round(_EDGE_SHARE * alpha.shape[2]))
    at_edge = share(grown) - share(grown[..., edge:-edge, edge:-edge])
    return (10 * amount + 6 * share(grown * (1 - alpha)) + 8 * share(loose) + 25 * at_edge).mean()


def _inward(alpha: Tensor, nearby: Tensor) -> Tensor:
    """`alpha`, sampled a few pixels nearer to the subject."""
    down, across = torch.gradient(nearby[:, 0], dim=(1, 2))
    steps = (
        F.normalize(torch.stack([across, down], dim=3), dim=3, eps=1e-4) * 2 * _INWARD_PIXELS / alpha.shape[2]
    )
    identity = torch.eye(2, 3, device=alpha.device).expand(len(alpha), 2, 3)
    grid = F.affine_grid(identity, list(alpha.shape), align_corners=False) + steps
    return F.grid_sample(alpha, grid, padding_mode="border", align_corners=False)
