"""Fits the segmenter's one-class classifier, which rejects other kinds of subject."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.func import functional_call

from zstgan.nets.segmenter import PROTOTYPES, Kind, Segmenter
from zstgan.training.inputs.examples import Examples
from zstgan.training.statistics import spherical_kmeans

_FOLDS = 4
_CLEAR_SHARE = 0.12  # of a scene: a subject that is large enough to be asked about
_STEPS, _BATCH_SIZE, _LEARNING_RATE = 400, 256, 1e-3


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


def contrast_kind(kind: Kind, sightings: Sequence[Sightings], rng: torch.Generator) -> None:
    """Moves the prototypes towards subjects, and away from the other things that the segmenter marks."""
    embeddings, true_shares, seen_shares = map(torch.cat, zip(*sightings, strict=True))
    odds = torch.stack([(true_shares < 1e-3) * (seen_shares + 0.02), true_shares > _CLEAR_SHARE]).cpu()
    if not odds.any(dim=1).all():
        return
    answers = torch.arange(2.0, device=embeddings.device).repeat_interleave(_BATCH_SIZE)
    prototypes = kind.prototypes.clone().requires_grad_()
    optimiser = torch.optim.Adam([prototypes], _LEARNING_RATE)
    for _ in range(_STEPS):
        rows = torch.multinomial(odds, _BATCH_SIZE, replacement=True, generator=rng).flatten()
        confidence = functional_call(kind, {"prototypes": F.normalize(prototypes)}, embeddings[rows])
        torch.autograd.backward(F.binary_cross_entropy(confidence, answers))
        optimiser.step()
        optimiser.zero_grad()
    kind.prototypes.copy_(F.normalize(prototypes.detach()))
