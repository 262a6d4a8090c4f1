"""The classes and the seeded pairs on which translations are scored."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import spread
from zstgan.data.split import named_classes, same_classes
from zstgan.errors import ZstganError
from zstgan.model.folder import anonymous
from zstgan.model.manifest import Manifest
from zstgan.names import some_of

_LEAST_IMAGES = 4
_MOST_JUDGE_IMAGES = 2000
_AMPLE_CLASSES = 10
_MOST_PAIRS_PER_IMAGE = 10  # The intervals are clustered by image, so more would hardly narrow them.


@dataclass(frozen=True)
class Trial:
    classes: tuple[str, ...]
    pairs: tuple[tuple[Item, Item], ...]
    """A source and a target, from two different classes. Every class is the target equally often."""
    for_judge: tuple[Item, ...]
    """Other images of each class, which are in no pair."""
    rivals: tuple[Item, ...]
    """With few classes, images of other ones, which the judge may choose too."""

    @property
    def has_few_classes(self) -> bool:
        return len(self.classes) < _AMPLE_CLASSES


def scored_classes(
    manifest: Manifest,
    catalogue: Catalogue,
    asked: Sequence[str] | None = None,
    against: Manifest | None = None,
) -> tuple[str, ...]:
    """Returns the classes `asked` for, or else the model's unseen classes that can be scored on this data.

    A model with domain codes has none, and is scored on those that a zero-shot run would leave out.
    """
    faults = {
        "shaped the model's weights": _trained_on(manifest, catalogue),
        "shaped the `against` model's weights": _trained_on(against, catalogue) if against else (),
        f"have fewer than {_LEAST_IMAGES} images": {
            name for name, items in catalogue.by_class.items() if len(items) < _LEAST_IMAGES
        },
    }
    if asked is None:
        classes = list(same_classes(manifest.split.compared or manifest.split.unseen, catalogue))
    else:
        classes = sorted(named_classes(asked, catalogue))
    reasons = [
        f" Classes that {fault} cannot be scored: {some_of(unfit)}."
        for fault, names in faults.items()
        if (unfit := [name for name in classes if name in names])
    ]
    if asked is not None and reasons:
        raise ZstganError(f"{reasons[0].strip()} Leave them out of `unseen`.")
    usable = tuple(name for name in classes if not any(name in names for names in faults.values()))
    if len(usable) < 2:
        raise ZstganError(
            f"Scoring needs two unseen classes, and has {len(usable)} in {catalogue.name}.{''.join(reasons)}"
            "\nWith `unseen`, name two or more that the model never trained on."
        )
    return usable


def _trained_on(manifest: Manifest, catalogue: Catalogue) -> set[str]:
    return set(same_classes(set(manifest.trained_classes) - set(manifest.split.compared), catalogue))


def held_out_names(manifest: Manifest, catalogue: Catalogue) -> set[str]:
    """The names of the model's held-out images. An export lists only their hashes."""
    listed = set(map(anonymous, manifest.split.held_out))
    return {item.name for item in catalogue.items if anonymous(item.name) in listed}


def make_trial(catalogue: Catalogue, classes: Sequence[str], count: int, seed: int) -> Trial:
    rng = random.Random(seed)
    shuffled = {name: _shuffled(catalogue.by_class[name], rng) for name in classes}
    halves = {name: (items[::2], items[1::2]) for name, items in shuffled.items()}
    return _trial(catalogue, halves, count, rng)


def held_out_trial(
    manifest: Manifest, catalogue: Catalogue, count: int, seed: int, against: Manifest | None = None
) -> Trial:
    """For tuning: pairs from the held-out images of seen classes, and a judge from their other images.

    It takes as many classes as the model has unseen ones, so that its figures are on the same scale.
    """
    rng, held_out, halves = random.Random(seed), held_out_names(manifest, catalogue), {}
    if against is not None:
        known = {
            x.name
            for name in same_classes(against.trained_classes, catalogue)
            for x in catalogue.by_class[name]
        }
        held_out -= known - held_out_names(against, catalogue)
    for name in same_classes(manifest.split.seen, catalogue):
        items = _shuffled(catalogue.by_class[name], rng)
        trained, kept = [x for x in items if x.name not in held_out], [x for x in items if x.name in held_out]
        if trained and kept:
            halves[name] = trained, kept
    if len(halves) < 2:
        both = " that neither model trained on" if against else ""
        raise ZstganError(
            f"Scoring held-out images needs two seen classes that have some{both}, and {catalogue.name} "
            f"has {len(halves)}. Give the data that the model trained on."
        )
    wanted = len(manifest.split.unseen)
    chosen = spread(list(halves), wanted) if wanted >= 2 else list(halves)
    return _trial(catalogue, {name: halves[name] for name in chosen}, count, rng)


def _shuffled(items: list[Item], rng: random.Random) -> list[Item]:
    return rng.sample(items, len(items))


def _trial(
    catalogue: Catalogue, halves: dict[str, tuple[list[Item], list[Item]]], count: int, rng: random.Random
) -> Trial:
    """`halves` has each class's images for the judge, and those for the pairs."""
    classes, most = tuple(halves), max(_LEAST_IMAGES, _MOST_JUDGE_IMAGES // len(halves))
    pairs = []
    for index in range(min(count, _MOST_PAIRS_PER_IMAGE * sum(len(x) for _, x in halves.values()))):
        target = classes[index % len(classes)]
        source = rng.choice([name for name in classes if name != target])
        pairs.append((rng.choice(halves[source][1]), rng.choice(halves[target][1])))
    for_judge = tuple(item for items, _ in halves.values() for item in items[:most])
    others = [x for name, x in catalogue.by_class.items() if name not in halves and len(x) >= _LEAST_IMAGES]
    each = min(len(for_judge) // len(classes), _MOST_JUDGE_IMAGES // _AMPLE_CLASSES)
    rivals = [x for items in spread(others, _AMPLE_CLASSES - len(classes)) for x in spread(items, each)]
    return Trial(classes, tuple(pairs), for_judge, tuple(rivals))
