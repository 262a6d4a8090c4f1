"""Compares the features of two subjects whose parts lie in different places."""

import torch
import torch.nn.functional as F
from torch import Tensor

_BACKGROUND_HANDICAP = 0.5
_MOST_PARTS_ACROSS = 16


def parts_loss(
    maps: list[Tensor], subject: Tensor, target_maps: list[Tensor], target_subject: Tensor
) -> Tensor:
    """Each part of a subject should resemble some part of the target's, and the other way round.

    A style holds only means and deviations. This asks for the things themselves: a centre, a spot, a rim.
    It follows the relaxed earth mover's distance of Kolkin et al. (2019).
    """
    similarities = []
    for ours, theirs in zip(maps, target_maps, strict=True):
        our_parts, their_parts = _parts_of(ours, subject), _parts_of(theirs, target_subject)
        similarities += [_best_matches(*our_parts, *their_parts), _best_matches(*their_parts, *our_parts)]
    return 1 - torch.stack(similarities).mean()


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
