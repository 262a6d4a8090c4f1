"""Fits what the finder takes for its kind of subject, from pictures of that kind alone."""

import torch
from torch import Tensor

from zstgan.nets.finder import PROTOTYPES, Finder
from zstgan.training.inputs.examples import Examples
from zstgan.training.statistics import spherical_kmeans

_FOLDS = 4


@torch.no_grad()
def fit_kind(
    finder: Finder, examples: Examples, chosen: Tensor, missed_share: float, rng: torch.Generator
) -> None:
    """The threshold misses that share of the subjects of classes that the prototypes have not seen."""
    kind, found = finder.kind, []
    for pictures in map(examples.pictures, chosen.split(16)):
        maps = finder.backbone(pictures)
        found.append(kind.embed(maps[-1], finder.find(pictures, maps).mask))
    embeddings, folds = torch.cat(found), examples.labels[chosen] % _FOLDS
    nearness = []
    for fold in folds.unique():
        others = embeddings[folds != fold] if (folds != fold).any() else embeddings
        kind.prototypes.copy_(spherical_kmeans(others, PROTOTYPES, rng))
        nearness.append(kind.nearness(embeddings[folds == fold]))
    kind.prototypes.copy_(spherical_kmeans(embeddings, PROTOTYPES, rng))
    kind.threshold.copy_(torch.cat(nearness).quantile(missed_share))
