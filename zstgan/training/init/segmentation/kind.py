"""Fits the segmenter's one-class classifier, which rejects other kinds of subject."""

from typing import NamedTuple

import torch
from torch import Tensor

from zstgan.nets.segmenter import PROTOTYPES, Kind, Segmenter
from zstgan.training.inputs.examples import Examples
from zstgan.training.statistics import spherical_kmeans

_FOLDS = 4


class Sightings(NamedTuple):
    """What the segmenter took for foreground in some scenes."""

    embeddings: Tensor
    true_shares: Tensor
    """Of each scene, how much is foreground."""
    seen_shares: Tensor


def sight(kind: Kind, features: Tensor, seen: Tensor, mask: Tensor) -> Sightings:
    return Sightings(kind.embed(features, seen), mask.mean(dim=(1, 2, 3)), seen.mean(dim=(1, 2, 3)))


@torch.no_grad()
def fit_kind(
    segmenter: Segmenter, examples: Examples, chosen: Tensor, missed_share: float, rng: torch.Generator
) -> None:
    """Fits the prototypes, and a threshold that rejects `missed_share` of held-out classes' subjects."""
    kind, found = segmenter.kind, []
    for images in map(examples.images, chosen.split(16)):
        maps = segmenter.backbone(images)
        found.append(kind.embed(maps[-1], segmenter.segment(images, maps).mask))
    embeddings, folds = torch.cat(found), examples.labels[chosen] % _FOLDS
    nearness = []
    for fold in folds.unique():
        others = embeddings[folds != fold] if (folds != fold).any() else embeddings
        kind.prototypes.copy_(spherical_kmeans(others, PROTOTYPES, rng))
        nearness.append(kind.nearness(embeddings[folds == fold]))
    kind.prototypes.copy_(spherical_kmeans(embeddings, PROTOTYPES, rng))
    kind.threshold.copy_(torch.cat(nearness).quantile(missed_share))
