"""Infers an image's class, and whether it is a test image, from the folders above it."""

import re
from collections.abc import Collection
from typing import NamedTuple

Folder = tuple[str, ...]

_TRAINING = ("train", "training")
_TESTING = ("test", "testing", "val", "valid", "validation", "validate", "dev", "eval", "evaluation")
_FILLER = r"(?:sets?|data|datasets?|images?|imgs?|split|\d{4})"
_SPLIT_WORD = re.compile(
    rf"(?<![^\W_])(?i:(?P<word>{'|'.join((*_TRAINING, *_TESTING))})(?:[ _-]?{_FILLER})*)(?![a-z])"
)
_REPEATS = re.compile(r"([1-9]\d*)_(.+)")


class Place(NamedTuple):
    class_name: str
    class_folder: str
    """Relative to the data folder."""
    is_testing: bool = False


class _SplitName(NamedTuple):
    is_testing: bool
    rest: str
    """The A of trainA, the seg of seg_train, and nothing of Training Set."""


def place_folders(folders: Collection[Folder], *, kohya: bool = False) -> dict[Folder, Place | str]:
    """For each folder that holds images, its place or why it has none.

    `kohya` says that something besides their names marks the folders as made for those training scripts.
    """
    depth = 0
    while len(names := _names_at(folders, depth)) == 1 and _names_at(folders, depth + 1):
        depth += 1  # A folder such as images/ holds them all.
    splits = {name: split for name in names if (split := _split_name(name))}
    trained = {split.rest for split in splits.values() if not split.is_testing}
    tested = {split.rest for split in splits.values() if split.is_testing}

    hold_images = splits.keys() <= {folder[depth] for folder in folders if len(folder) == depth + 1}
    if len(trained) > 1 and trained & tested and all(trained) and hold_images:
        places = {folder: _in_domain(folder, depth, splits) for folder in folders}
    elif trained & tested or (len(splits) == len(names) > 1 and trained | tested == {""}):
        starts = {name: _class_depth(folders, depth, name) for name in splits}
        places = {folder: _in_split(folder, depth, splits, starts) for folder in folders}
    else:
        places = {folder: _in_class(folder, depth) for folder in folders}

    plain = _without_repeats({p.class_name for p in places.values() if isinstance(p, Place)}, kohya)
    return {
        folder: place._replace(class_name=plain[place.class_name]) if isinstance(place, Place) else place
        for folder, place in places.items()
    }


def _names_at(folders: Collection[Folder], depth: int) -> set[str]:
    return {folder[depth] for folder in folders if len(folder) > depth}


def _split_name(name: str) -> _SplitName | None:
    if (found := _SPLIT_WORD.search(name)) is None:
        return None
    rest = name[: found.start()] + name[found.end() :]
    return _SplitName(found["word"].lower() in _TESTING, rest.strip(" _-."))


def _in_class(folder: Folder, depth: int, is_testing: bool = False) -> Place | str:
    if len(folder) <= depth:
        return "it lies in no class's folder"
    return Place(folder[depth], "/".join(folder[: depth + 1]), is_testing)


def _in_domain(folder: Folder, depth: int, splits: dict[str, _SplitName]) -> Place | str:
    """CycleGAN's trainA, trainB, testA and testB."""
    place = _in_class(folder, depth)
    if isinstance(place, Place) and (split := splits.get(place.class_name)):
        return Place(split.rest, place.class_folder, split.is_testing) if split.rest else _in_class((), 0)
    return place


def _in_split(
    folder: Folder, depth: int, splits: dict[str, _SplitName], starts: dict[str, int]
) -> Place | str:
    if len(folder) <= depth:
        return _in_class(folder, depth)
    if (name := folder[depth]) not in splits:
        return f"{name}/ lies beside the folders for training and testing, and is neither"
    return _in_class(folder, starts[name], splits[name].is_testing)


def _class_depth(folders: Collection[Folder], depth: int, split: str) -> int:
    """Unpacking leaves folders such as train/train/ and train/images/ above the classes."""
    inside = [folder for folder in folders if folder[depth : depth + 1] == (split,)]
    depth += 1
    while len(names := _names_at(inside, depth)) == 1:
        (name,) = names
        if (
            name != split
            and name.lower() not in _TRAINING + _TESTING
            and not re.fullmatch(_FILLER, name, re.I)
        ):
            break
        depth += 1
    return depth


def _without_repeats(names: Collection[str], kohya: bool) -> dict[str, str]:
    """In kohya's `10_red flower` the number says how often to repeat. In `1_rose, 2_tulip` it is a name."""
    found = {name: match for name in names if (match := _REPEATS.fullmatch(name))}
    counts = [int(match[1]) for match in found.values()]
    no_numbering = len(set(counts)) < len(counts) or all(count % 5 == 0 for count in counts)
    distinct = len({match[2] for match in found.values()}) == len(names)
    if len(found) == len(names) and (kohya or (no_numbering and distinct)):
        return {name: match[2] for name, match in found.items()}
    return {name: name for name in names}
