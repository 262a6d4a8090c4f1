"""Losses that hold a translation to its source's structure, and leave its colours free."""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.sketch import shading_of


def layout_loss(translated: Tensor, sources: Tensor, wanted: float) -> Tensor:
    """Edges should lie where the source's do, up to the correlation `wanted`; past it, G is free.

    Only their strength counts, so a dark subject can become a light one.
    """
    return F.relu(wanted - F.cosine_similarity(_edges(translated), _edges(sources))).mean()


def shading_loss(redrawn: Tensor, sources: Tensor, masks: Tensor, wanted: Tensor) -> Tensor:
    """A subject's shading should follow its source's, up to each image's `wanted` correlation.

    Without it G would learn to draw over whatever shading it is given, and `keep` would mean nothing.
    """
    inside = -F.max_pool2d(-F.avg_pool2d(masks, 2), 5, 1, 2)  # The outline alone would satisfy it.
    ours, theirs = (
        torch.cat(shading_of(F.avg_pool2d(x, 2), inside), dim=1).flatten(1) for x in (redrawn, sources)
    )
    return F.relu(wanted - F.cosine_similarity(ours, theirs)).mean()


def detail_loss(recoloured: Tensor, sources: Tensor, masks: Tensor) -> Tensor:
    """A subject that is only recoloured should have its source's fine and broad shading, and nothing more."""
    inside = -F.max_pool2d(-masks, 5, 1, 2)
    bands = zip(shading_of(recoloured, inside), shading_of(sources, inside), strict=True)
    return 1 - torch.stack([F.cosine_similarity(a.flatten(1), b.flatten(1)) for a, b in bands]).mean()


def _edges(images: Tensor) -> Tensor:
    grey = F.avg_pool2d(images.mean(dim=1, keepdim=True), 4)
    corner = grey[..., :-1, :-1]
    strength = ((grey[..., 1:, :-1] - corner).square() + (grey[..., :-1, 1:] - corner).square() + 1e-5).sqrt()
    blurred = F.avg_pool2d(strength, 3, 1, 1, count_include_pad=False).flatten(1)
    return blurred - blurred.mean(dim=1, keepdim=True)
