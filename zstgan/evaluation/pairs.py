"""The seeded pairs on which translations are scored."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from zstgan.data.catalogue import Catalogue, Item
from zstgan.errors import ZstganError

_LEAST_PICTURES = 4


@dataclass(frozen=True)
class Trial:
    pairs: tuple[tuple[Item, Item], ...]
    """A source and a target, from two different classes. Every class is the target equally often."""
    for_judge: tuple[Item, ...]
    """The other half of each class, which is in no pair."""


def make_trial(catalogue: Catalogue, classes: Sequence[str], count: int, seed: int) -> Trial:
    usable = [name for name in classes if len(catalogue.by_class.get(name, ())) >= _LEAST_PICTURES]
    if len(usable) < 2:
        raise ZstganError(
            f"Scoring needs two of the model's unseen classes with {_LEAST_PICTURES} or more pictures each, "
            f"and {catalogue.name} has {len(usable)}."
        )
    chance = random.Random(seed)
    for_judge: list[Item] = []
    for_pairs = {}
    for name in usable:
        items = chance.sample(catalogue.by_class[name], len(catalogue.by_class[name]))
        for_judge += items[::2]
        for_pairs[name] = items[1::2]
    pairs = []
    for index in range(count):
        target = usable[index % len(usable)]
        source = chance.choice([name for name in usable if name != target])
        pairs.append((chance.choice(for_pairs[source]), chance.choice(for_pairs[target])))
    return Trial(tuple(pairs), tuple(for_judge))
