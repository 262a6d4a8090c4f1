"""The style loss: the distance between a result's style and its target."""

import torch.nn.functional as F
from torch import Tensor

from zstgan.config import Architecture

_LEAST_PROBABILITY = 1e-30


def style_loss(shown: Tensor, wanted: Tensor, architecture: Architecture) -> Tensor:
    """L1. With domain codes, the classification loss of StarGAN (Choi et al., 2018)."""
    if architecture.domain_codes:
        return -(wanted * (shown + _LEAST_PROBABILITY).log()).sum(dim=1).mean()
    return F.l1_loss(shown, wanted)
