"""Losses against two artefacts that the other terms do not see."""

import torch.nn.functional as F
from torch import Tensor

_TANH_FLATTENS = 2.0
_INVISIBLE_GRID = 1e-3  # An eighth of a grey level.


def saturation_loss(raw_colours: Tensor) -> Tensor:
    """Penalises colours in the saturated range of tanh, where they get no gradient."""
    return F.relu(raw_colours.abs() - _TANH_FLATTENS).square().mean()


def grid_loss(images: Tensor) -> Tensor:
    """The strength of a one-pixel chequer (Odena et al., 2016) by 8 x 8 block. A photo's averages out."""
    crossed = images[..., ::2, :] - images[..., 1::2, :]
    strength = F.avg_pool2d(crossed[..., ::2] - crossed[..., 1::2], 4)
    # In a block with no grid, the gradient of a plain L1 would be the sign of the rounding error.
    return F.smooth_l1_loss(strength, strength.new_zeros(strength.shape), beta=_INVISIBLE_GRID)
