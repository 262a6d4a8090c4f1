"""The classes and the seeded pairs on which translations are scored."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import spread
from zstgan.errors import ZstganError
from zstgan.model.folder import anonymous
from zstgan.model.manifest import Manifest

_LEAST_PICTURES = 4
_MOST_JUDGE_PICTURES = 2000


@dataclass(frozen=True)
class Trial:
    classes: tuple[str, ...]
    pairs: tuple[tuple[Item, Item], ...]
    """A source and a target, from two different classes. Every class is the target equally often."""
    for_judge: tuple[Item, ...]
    """Other pictures of each class, which are in no pair."""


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


def held_out_names(manifest: Manifest, catalogue: Catalogue) -> set[str]:
    """Of the pictures that training left out of its own classes. An export lists only their hashes."""
    listed = set(map(anonymous, manifest.split.held_out))
    return {item.name for item in catalogue.items if anonymous(item.name) in listed}


def make_trial(catalogue: Catalogue, classes: Sequence[str], count: int, seed: int) -> Trial:
    rng = random.Random(seed)
    shuffled = {name: _shuffled(catalogue.by_class[name], rng) for name in classes}
    return _trial({name: (items[::2], items[1::2]) for name, items in shuffled.items()}, count, rng)


def held_out_trial(manifest: Manifest, catalogue: Catalogue, count: int, seed: int) -> Trial:
    """For tuning: pairs from the held-out pictures of seen classes, and a judge from their other pictures.

    It takes as many classes as the model has unseen ones, so that its figures are on the same scale.
    """
    rng, held_out, halves = random.Random(seed), held_out_names(manifest, catalogue), {}
    for name in manifest.split.seen:
        items = _shuffled(catalogue.by_class.get(name, []), rng)
        trained, kept = [x for x in items if x.name not in held_out], [x for x in items if x.name in held_out]
        if trained and kept:
            halves[name] = trained, kept
    if len(halves) < 2:
        raise ZstganError(
            f"Scoring held-out pictures needs two seen classes that have some, and {catalogue.name} "
            f"has {len(halves)}. Give the data that the model trained on."
        )
    wanted = len(manifest.split.unseen)
    chosen = spread(list(halves), wanted) if wanted >= 2 else list(halves)
    return _trial({name: halves[name] for name in chosen}, count, rng)


def _shuffled(items: list[Item], rng: random.Random) -> list[Item]:
    return rng.sample(items, len(items))


def _trial(halves: dict[str, tuple[list[Item], list[Item]]], count: int, rng: random.Random) -> Trial:
    """`halves` has each class's pictures for the judge, and those for the pairs."""
    classes, most = tuple(halves), max(_LEAST_PICTURES, _MOST_JUDGE_PICTURES // len(halves))
    pairs = []
    for index in range(count):
        target = classes[index % len(classes)]
        source = rng.choice([name for name in classes if name != target])
        pairs.append((rng.choice(halves[source][1]), rng.choice(halves[target][1])))
    return Trial(classes, tuple(pairs), tuple(item for items, _ in halves.values() for item in items[:most]))
