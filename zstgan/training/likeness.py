"""Two dense losses that let the edge generator learn in minutes what a critic alone teaches in hours."""

import torch
import torch.nn.functional as F
from torch import Tensor

_FIRST_PART_MAP = 2
_BACKGROUND_HANDICAP = 0.5
_SHADING_WINDOW = 7


def parts_loss(
    maps: list[Tensor], subject: Tensor, target_maps: list[Tensor], target_subject: Tensor
) -> Tensor:
    """Each part of a subject should resemble some part of the target's, and the other way round.

    A style holds only means and deviations. This asks for the things themselves: a centre, a spot, a rim.
    """
    likenesses = []
    for ours, theirs in zip(maps[_FIRST_PART_MAP:], target_maps[_FIRST_PART_MAP:], strict=True):
        pooling = subject.shape[2] // ours.shape[2]
        our_weights, their_weights = (
            F.avg_pool2d(x, pooling).flatten(1) + 1e-3 for x in (subject, target_subject)
        )
        our_parts, their_parts = (F.normalize(x.flatten(2).transpose(1, 2), dim=2) for x in (ours, theirs))
        cosines = our_parts @ their_parts.transpose(1, 2)
        likenesses.append(_best_matches(cosines, our_weights, their_weights))
        likenesses.append(_best_matches(cosines.transpose(1, 2), their_weights, our_weights))
    return 1 - torch.stack(likenesses).mean()


def _best_matches(cosines: Tensor, row_weights: Tensor, column_weights: Tensor) -> Tensor:
    best = (cosines.detach() + _BACKGROUND_HANDICAP * column_weights[:, None]).argmax(dim=2, keepdim=True)
    return (cosines.gather(2, best).squeeze(2) * row_weights).sum(dim=1) / row_weights.sum(dim=1)


def shading_loss(translated: Tensor, sources: Tensor, wanted: float) -> Tensor:
    """Light and shade should follow the source's, up to the correlation `wanted`; past it, G is free."""
    return F.relu(wanted - F.cosine_similarity(_shading(translated), _shading(sources))).mean()


def _shading(pictures: Tensor) -> Tensor:
    grey = F.avg_pool2d(pictures.mean(dim=1, keepdim=True), 4)
    surround = F.avg_pool2d(grey, _SHADING_WINDOW, 1, _SHADING_WINDOW // 2, count_include_pad=False)
    return (grey - surround).flatten(1)
