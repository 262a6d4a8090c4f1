"""Dense losses that let the edge generator learn in minutes what a critic alone teaches in hours."""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.sketch import relief_of

_BACKGROUND_HANDICAP = 0.5
_MOST_PARTS_ACROSS = 16


def parts_loss(
    maps: list[Tensor], subject: Tensor, target_maps: list[Tensor], target_subject: Tensor
) -> Tensor:
    """Each part of a subject should resemble some part of the target's, and the other way round.

    A style holds only means and deviations. This asks for the things themselves: a centre, a spot, a rim.
    """
    likenesses = []
    for ours, theirs in zip(maps, target_maps, strict=True):
        our_parts, their_parts = _parts_of(ours, subject), _parts_of(theirs, target_subject)
        likenesses += [_best_matches(*our_parts, *their_parts), _best_matches(*their_parts, *our_parts)]
    return 1 - torch.stack(likenesses).mean()


def _parts_of(features: Tensor, subject: Tensor) -> tuple[Tensor, Tensor]:
    """Unit vectors and their weights. Matching is quadratic, so large maps are thinned."""
    stride = -(-features.shape[2] // _MOST_PARTS_ACROSS)
    features = features[:, :, ::stride, ::stride]
    return F.normalize(features.flatten(2).transpose(1, 2), dim=2), _weights_at(features, subject)


def _best_matches(parts: Tensor, weights: Tensor, others: Tensor, other_weights: Tensor) -> Tensor:
    with torch.no_grad():
        handicap = _BACKGROUND_HANDICAP * other_weights[:, None]
        best = torch.baddbmm(handicap, parts, others.transpose(1, 2)).max(dim=2, keepdim=True).indices
    cosines = (parts * others.take_along_dim(best, dim=1)).sum(dim=2)
    return (cosines * weights).sum(dim=1) / weights.sum(dim=1)


def cosine_loss(ours: Tensor, theirs: Tensor) -> Tensor:
    return 1 - F.cosine_similarity(ours, theirs).mean()


def total_over(subject: Tensor, maps: list[Tensor]) -> Tensor:
    """Each channel's total over the subject."""
    weighted = [(x.flatten(2) @ _weights_at(x, subject)[:, :, None])[:, :, 0] for x in maps]
    return torch.cat(weighted, dim=1)


def _weights_at(features: Tensor, subject: Tensor) -> Tensor:
    return F.adaptive_avg_pool2d(subject, features.shape[2]).flatten(1) + 1e-3


def layout_loss(translated: Tensor, sources: Tensor, wanted: float) -> Tensor:
    """Edges should lie where the source's do, up to the correlation `wanted`; past it, G is free.

    Only their strength counts, so a dark subject can become a light one.
    """
    return F.relu(wanted - F.cosine_similarity(_edges(translated), _edges(sources))).mean()


def relief_loss(redrawn: Tensor, sources: Tensor, masks: Tensor, wanted: Tensor) -> Tensor:
    """A subject's relief should follow its source's, up to each picture's `wanted` correlation.

    Without it G would learn to draw over whatever relief it is given, and `keep` would mean nothing.
    """
    inside = F.avg_pool2d(masks, 2)
    ours, theirs = (
        torch.cat(relief_of(F.avg_pool2d(x, 2), inside), dim=1).flatten(1) for x in (redrawn, sources)
    )
    return F.relu(wanted - F.cosine_similarity(ours, theirs)).mean()


def grid_loss(pictures: Tensor) -> Tensor:
    """The strength of a one-pixel chequer in each 8 x 8 block. In a photograph it averages out."""
    crossed = pictures[..., ::2, :] - pictures[..., 1::2, :]
    return F.avg_pool2d(crossed[..., ::2] - crossed[..., 1::2], 4).abs().mean()


def _edges(pictures: Tensor) -> Tensor:
    grey = F.avg_pool2d(pictures.mean(dim=1, keepdim=True), 4)
    corner = grey[..., :-1, :-1]
    strength = ((grey[..., 1:, :-1] - corner).square() + (grey[..., :-1, 1:] - corner).square() + 1e-5).sqrt()
    blurred = F.avg_pool2d(strength, 3, 1, 1, count_include_pad=False).flatten(1)
    return blurred - blurred.mean(dim=1, keepdim=True)
