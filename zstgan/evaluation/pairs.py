"""The classes and the seeded pairs on which translations are scored."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from zstgan.data.catalogue import Catalogue, Item
from zstgan.errors import ZstganError
from zstgan.model.manifest import Manifest

_LEAST_PICTURES = 4
_MOST_JUDGE_PICTURES = 2000


@dataclass(frozen=True)
class Trial:
    pairs: tuple[tuple[Item, Item], ...]
    """A source and a target, from two different classes. Every class is the target equally often."""
    for_judge: tuple[Item, ...]
    """From the other half of each class, which is in no pair."""


def scored_classes(manifest: Manifest, catalogue: Catalogue) -> tuple[str, ...]:
    """The model's unseen classes that have enough pictures here; with domain codes, their counterparts."""
    trained = set(manifest.trained_classes)
    classes = manifest.split.compared or [name for name in manifest.split.unseen if name not in trained]
    usable = tuple(name for name in classes if len(catalogue.by_class.get(name, ())) >= _LEAST_PICTURES)
    if len(usable) < 2:
        raise ZstganError(
            f"Scoring needs two of the model's unseen classes with {_LEAST_PICTURES} or more pictures each, "
            f"and {catalogue.name} has {len(usable)}."
        )
    return usable


def make_trial(catalogue: Catalogue, classes: Sequence[str], count: int, seed: int) -> Trial:
    chance = random.Random(seed)
    for_judge: list[Item] = []
    for_pairs = {}
    for name in classes:
        items = chance.sample(catalogue.by_class[name], len(catalogue.by_class[name]))
        for_judge += items[::2][: max(_LEAST_PICTURES, _MOST_JUDGE_PICTURES // len(classes))]
        for_pairs[name] = items[1::2]
    pairs = []
    for index in range(count):
        target = classes[index % len(classes)]
        source = chance.choice([name for name in classes if name != target])
        pairs.append((chance.choice(for_pairs[source]), chance.choice(for_pairs[target])))
    return Trial(tuple(pairs), tuple(for_judge))
