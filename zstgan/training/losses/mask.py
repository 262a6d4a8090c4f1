"""The loss on a whole-frame generator's mask: it should cover the foreground and no background."""

from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

_DOUBT = (0.25, 0.55)
_FIRMNESS = 3.0
_MISS_COST = 2.0
"""A rim of the old colour is worse than a little repainted background."""
_MARGIN_COST = 0.3


class Zones(NamedTuple):
    """At full size, from 0 to 1."""

    subject: Tensor
    margin: Tensor
    """Four pixels round the subject, in which its outline may change."""


def zones_of(subjects: Tensor) -> Zones:
    """Upsamples `subjects` from stride 4 and sharpens them, since a half-open mask only tints."""
    subjects = ((subjects - _DOUBT[0]) / (_DOUBT[1] - _DOUBT[0])).clamp(0, 1)
    subject, near = (
        F.interpolate(x, scale_factor=4.0, mode="bilinear")
        for x in (subjects, F.max_pool2d(subjects, 3, 1, 1))
    )
    return Zones(subject, near - subject)


def mask_loss(logits: Tensor, zones: Zones) -> Tensor:
    """Cross-entropy against the subject. The logits are softened first, so that the mask itself is firm."""
    softened, background = logits / _FIRMNESS, 1 - zones.subject - zones.margin
    missed, painted = F.softplus(-softened), F.softplus(softened)
    return (_MISS_COST * zones.subject * missed + (background + _MARGIN_COST * zones.margin) * painted).mean()
