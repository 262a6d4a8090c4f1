"""Decides which classes and pictures training may see."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from zstgan.data.catalogue import Catalogue, Item
from zstgan.errors import ZstganError
from zstgan.model.manifest import Split

_UNSEEN_SHARE = 0.2


@dataclass(frozen=True)
class Partition:
    split: Split
    training: tuple[Item, ...]
    held_out: tuple[Item, ...]


def partition(
    catalogue: Catalogue, *, held_out_share: float, seed: int, unseen: Sequence[str] | None = None
) -> Partition:
    """Unseen classes are those given, else the data set's own, else a seeded fifth."""
    classes = list(catalogue.by_class)
    if unseen is None:
        unseen = catalogue.unseen
    if unseen is None:
        unseen = random.Random(seed).sample(classes, int(len(classes) * _UNSEEN_SHARE))
    if unknown := sorted(set(unseen) - set(classes)):
        raise ZstganError(f"{catalogue.name} has no class '{unknown[0]}' to leave unseen.")
    seen = tuple(name for name in classes if name not in unseen)
    if len(seen) < 2:
        raise ZstganError("Training needs at least two seen classes. Leave fewer unseen.")

    training: list[Item] = []
    held_out: list[Item] = []
    for name in seen:
        # Seeded by class, so that no other class can change which of its pictures are held out.
        items = catalogue.by_class[name]
        chosen = set(
            random.Random(f"{seed} {name}").sample(range(len(items)), int(len(items) * held_out_share))
        )
        for index, item in enumerate(items):
            (held_out if index in chosen else training).append(item)
    split = Split(
        seen=seen, unseen=tuple(sorted(set(unseen))), held_out=tuple(item.name for item in held_out)
    )
    return Partition(split, tuple(training), tuple(held_out))
