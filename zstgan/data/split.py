"""Decides which classes and images training may see."""

import os
import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from zstgan.data.catalogue import Catalogue, Item
from zstgan.errors import ZstganError
from zstgan.io.tables import read_lines
from zstgan.model.manifest import Split
from zstgan.names import Names, some_of

_UNSEEN_SHARE = 0.2


@dataclass(frozen=True)
class Partition:
    split: Split
    training: tuple[Item, ...]
    held_out: tuple[Item, ...]
    origin: str
    """Where the unseen classes came from, in words."""


def partition(
    catalogue: Catalogue,
    *,
    held_out_share: float,
    seed: int,
    unseen: Sequence[str] | None = None,
    inherited: Collection[str] = (),
    least_held_out: int = 0,
) -> Partition:
    """Unseen classes are those given, else the data set's own, else a seeded fifth.

    Each of `unseen` is a name, names with commas between them, a file of those, or "none".
    `inherited` classes trained the model that the run starts from, so they cannot be unseen.
    A class holds out at least `least_held_out` images, or else a quarter of what it has.
    """
    chosen, origin = _choose_unseen(catalogue, unseen, inherited, seed)
    seen = tuple(name for name in catalogue.by_class if name not in chosen)
    if len(seen) < 2:
        raise ZstganError("Training needs at least two seen classes. Leave fewer unseen.")

    own = catalogue.split.held_out if catalogue.split else frozenset()
    training: list[Item] = []
    held_out: list[Item] = []
    for name in seen:
        items = catalogue.by_class[name]
        kept = {index for index, item in enumerate(items) if item.name in own}
        if not 0 < len(kept) < len(items):
            # Seeded by class, so that no other class can change which of its images are held out.
            count = max(int(len(items) * held_out_share), min(least_held_out, len(items) // 4))
            rng = random.Random(f"{seed} {catalogue.published_names.get(name, name)}")
            kept = set(rng.sample(range(len(items)), count))
        for index, item in enumerate(items):
            (held_out if index in kept else training).append(item)
    split = Split(seen=seen, unseen=tuple(sorted(chosen)), held_out=tuple(item.name for item in held_out))
    return Partition(split, tuple(training), tuple(held_out), origin)


def _choose_unseen(
    catalogue: Catalogue, asked: Sequence[str] | None, inherited: Collection[str], seed: int
) -> tuple[set[str], str]:
    classes, known = Names(catalogue.by_class), set(same_classes(inherited, catalogue))
    if asked is not None:
        chosen = named_classes(asked, catalogue)
        if clash := sorted(chosen & known):
            raise ZstganError(f"{some_of(clash)} trained the model to fine-tune, so cannot be unseen.")
        return chosen, "as asked"
    if catalogue.split is not None and catalogue.split.unseen is not None:
        chosen = _find_classes(catalogue.split.unseen, classes, catalogue.split.name)
        origin = f"from {catalogue.split.name}"
        if clash := sorted(chosen & known):
            origin += f", without {some_of(clash)}, which trained the model to fine-tune"
        return chosen - known, origin
    fresh = [name for name in catalogue.by_class if name not in known]
    count = min(len(fresh), int(len(catalogue.by_class) * _UNSEEN_SHARE))
    return set(random.Random(seed).sample(fresh, count)), f"chosen with seed {seed}"


def same_classes(names: Collection[str], catalogue: Catalogue) -> dict[str, str]:
    """The data's classes that a model's `names` mean, however each side spells them, and the name of each."""
    classes, given = Names(catalogue.by_class), Names(names)
    found = {own: name for name in names if (own := classes.find(name))}
    return found | {own: name for own in catalogue.by_class if (name := given.find(own))}


def named_classes(asked: Sequence[str], catalogue: Catalogue) -> set[str]:
    """The classes that an `unseen` option names."""
    classes, words = Names(catalogue.by_class), [asked] if isinstance(asked, str) else asked
    lines = [line for word in words for line in _lines(word, classes)]
    return _find_classes(lines, classes, "asked for as unseen")


def _lines(word: str, classes: Names) -> list[str]:
    is_file = classes.find(word) is None and os.path.isfile(word)  # noqa: PTH113 (Path raises on a long list)
    return read_lines(Path(word)) if is_file else [word]


def _find_classes(lines: Sequence[str], classes: Names, source: str) -> set[str]:
    found = set()
    for line in lines:
        # A class's own name may hold commas, or be "none".
        if (whole := classes.find(line)) is not None:
            found.add(whole)
        elif line.lower() != "none" and not line.startswith("#"):
            for typed in filter(None, (part.strip(' \t"') for part in line.split(","))):
                if (name := classes.find(typed)) is None:
                    near = some_of(classes.nearest(typed))
                    raise ZstganError(f"There is no class '{typed}' ({source}). The nearest are {near}.")
                found.add(name)
    return found
