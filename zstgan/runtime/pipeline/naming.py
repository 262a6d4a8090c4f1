"""Names for outputs: one each, also where the file system ignores case, and never a path in disguise."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path

from zstgan.io.animations import is_animation
from zstgan.io.formats import result_suffix
from zstgan.io.video import CONTAINERS, is_clip

_MOST_NAME_BYTES = 100


def folder_names(labels: Iterable[str]) -> list[str]:
    names = [_plain_file_name(label) for label in labels]
    return _distinct(names, lambda at: _numbered(names[at], ""))


def output_names(
    places: Sequence[Path],
    suffix: str | None,
    *,
    animated: bool = False,
    sources: Iterable[Path] | None = None,
) -> list[Path]:
    """With `suffix` where it suits, or else their own. `a.jpg` beside `a.png` becomes `a.jpg.png`.

    A clip stays a clip. A photo becomes one only if it is `animated`. `sources` are the files themselves.
    """
    wishes = [
        _with_ending(place, _ending(source, place.suffix, suffix, animated))
        for source, place in zip(sources or places, places, strict=True)
    ]
    # A name that needs no change has the first claim to it.
    order = sorted(range(len(places)), key=lambda at: wishes[at] is not places[at])

    def others(turn: int) -> Iterable[str]:
        place, ending = str(places[order[turn]]), wishes[order[turn]].suffix
        return chain([f"{place}{ending}"], _numbered(place, ending))

    names = dict(zip(order, _distinct([str(wishes[at]) for at in order], others), strict=True))
    # Making a path takes longer than all the rest, and a folder's first result waits for every name.
    return [wish if str(wish) == names[at] else Path(names[at]) for at, wish in enumerate(wishes)]


def _with_ending(place: Path, ending: str) -> Path:
    return place if place.suffix == ending else place.with_suffix(ending)


def _ending(source: Path, own: str, suffix: str | None, animated: bool) -> str:
    is_container = (suffix or "").lower() in CONTAINERS
    if is_clip(source):
        return suffix if suffix and is_container else own if own.lower() in CONTAINERS else ".mp4"
    if suffix and (animated or not is_container):
        return suffix
    return own if own.lower() == ".gif" and is_animation(source) else result_suffix(own)


def _plain_file_name(label: str) -> str:
    name = re.sub(r'[\x00-\x1f\x7f<>:"/\\|?*]', "_", label)
    name = name.encode(errors="surrogateescape")[:_MOST_NAME_BYTES].decode(errors="ignore")
    # A leading dot would hide it, and a leading dash would make it an option.
    name = name.lstrip(" .-").rstrip(" .") or "target"
    return os.fsdecode(name.encode())  # UTF-8, also where the locale has no such letters.


def _numbered(stem: str, ending: str) -> Iterator[str]:
    return (f"{stem} ({number}){ending}" for number in count(2))


def _distinct(wishes: Sequence[str], others: Callable[[int], Iterable[str]]) -> list[str]:
    """Each wish if it is still free, and else the first free one of the `others` for its index."""
    wished, given = set(map(_folded, wishes)), dict[str, str]()
    for index, wish in enumerate(wishes):
        if _folded(name := wish) in given:
            name = next(
                other
                for other in others(index)
                if _folded(other) not in wished and _folded(other) not in given
            )
        given[_folded(name)] = name
    return list(given.values())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
