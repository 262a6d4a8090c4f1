"""Losses against two artefacts that the other terms do not see."""

import torch.nn.functional as F
from torch import Tensor

_TANH_FLATTENS = 2.0


def saturation_loss(raw_colours: Tensor) -> Tensor:
    """How far colours lie out on the flat ends of tanh."""
    return F.relu(raw_colours.abs() - _TANH_FLATTENS).square().mean()


def grid_loss(images: Tensor) -> Tensor:
    """The strength of a one-pixel chequer (Odena et al., 2016) by 8 x 8 block. A photo's averages out."""
    crossed = images[..., ::2, :] - images[..., 1::2, :]
    return F.avg_pool2d(crossed[..., ::2] - crossed[..., 1::2], 4).abs().mean()
