"""Captions for a whole data set in one CSV or JSON Lines file."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from zstgan.data.captions import Captions
from zstgan.data.catalogue import Item
from zstgan.errors import ZstganError
from zstgan.io.images import SUFFIXES
from zstgan.io.tables import (
    CLASS_COLUMNS,
    HEADER_WITHIN_ROWS,
    find_column,
    find_separator,
    read_records,
    read_rows,
)
from zstgan.names import Names, plain_name, some_of

_IMAGE_COLUMNS = (
    *("picture", "path", "file path", "filepath", "image path"),
    *("file", "file name", "filename", "image", "image name", "photo"),
)
_CAPTION_COLUMN = re.compile(r"(caption|text|description|sentence)s? ?\d*")
_PROMPT_COLUMN = re.compile(r"prompts? ?\d*")
_NEEDS = "a 'caption', and an 'image' or a 'class'"


class NoCaptions(ZstganError):
    """Raised for a table that has no captions."""


class _Entry(NamedTuple):
    place: str
    image: str
    class_name: str
    captions: list[str]


class _Columns(NamedTuple):
    image: int | None
    class_name: int | None
    captions: list[int]

    def entry(self, place: str, cells: Sequence[object]) -> _Entry:
        def text(column: int | None) -> str:
            return "" if column is None or cells[column] is None else str(cells[column]).strip()

        captions: list[str] = []
        for cell in (cells[column] for column in self.captions):
            captions += [
                each for each in (cell if isinstance(cell, list) else [cell]) if isinstance(each, str)
            ]
        return _Entry(place, text(self.image), text(self.class_name), captions)


def read_caption_table(
    path: Path, items: Sequence[Item], captions: Captions, *, optional: bool = False
) -> str | None:
    """Adds the file's captions to `captions`. Returns a note on the rows that match nothing.

    An `optional` table may have no captions, which raises `NoCaptions`.
    """
    read = _json_entries if path.suffix.lower() == ".jsonl" else _csv_entries
    images, classes = _ImageIndex(items), Names(item.class_name for item in items)
    matched, unmatched, examples = 0, 0, list[str]()
    for entry in read(path, optional):
        class_name = classes.find(entry.class_name)
        fitting = images.find(entry.image, class_name) if entry.image else []
        if len(fitting) > 1:
            raise ZstganError(
                f"{path}, {entry.place}: '{entry.image}' may be {some_of(item.name for item in fitting)}. "
                "Give its path from the data folder."
            )
        if fitting:
            captions.add_to_image(fitting[0].name, entry.captions)
        elif class_name is not None and not entry.image:
            captions.add_to_class(class_name, entry.captions)
        else:
            unmatched += 1
            examples = examples or [f"{entry.place}: '{entry.image or entry.class_name}'"]
            continue
        matched += 1
    if optional and not (matched or unmatched):
        raise NoCaptions(f"{path} has no captions.")
    if not matched:
        raise ZstganError(
            f"{path} names no image or class of this data set" + (f" ({examples[0]})." if examples else ".")
        )
    return (
        f"{unmatched:,} of its rows match no image or class, the first at {examples[0]}" if examples else None
    )


class _ImageIndex:
    """Finds images by the end of their path, so that a table may come from another folder or system."""

    def __init__(self, items: Sequence[Item]) -> None:
        # Each image is filed under its stem and under folder/stem. Cameras reuse names in every folder.
        self._by_ending: dict[str, list[Item]] = {}
        for item in items:
            parts = _parts(item.name)
            for ending in {parts[-1], "/".join(parts[-2:])}:
                self._by_ending.setdefault(ending, []).append(item)

    def find(self, typed: str, class_name: str | None) -> list[Item]:
        parts = _parts(typed)
        if len(parts) == 1 and class_name is not None:
            nearby = self._by_ending.get(f"{_parts(class_name + '/x')[0]}/{parts[0]}")
        else:
            nearby = self._by_ending.get("/".join(parts[-2:]))
        if nearby is None and len(parts) == 1:
            nearby = [i for i in self._by_ending.get(parts[0], []) if class_name in (None, i.class_name)]
        fitting = [
            item
            for item in nearby or []
            if all(a == b for a, b in zip(reversed(parts), reversed(_parts(item.name)), strict=False))
        ]
        # Only case or the suffix is left to tell a.jpg from a.png or A.jpg.
        ending = typed.replace("\\", "/").rpartition("/")[2]
        exact = [item for item in fitting if item.name.rpartition("/")[2] == ending]
        alike = [item for item in fitting if item.name.casefold().endswith(ending.casefold())]
        return exact or alike or fitting


def _parts(name: str) -> list[str]:
    """A path's components, in lower case and without an image's suffix."""
    path = PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/"))
    return [*path.parts[:-1], path.stem if path.suffix in SUFFIXES else path.name]


def _caption_columns(header: Sequence[str]) -> list[int]:
    """The columns that hold captions. A prompt column counts only if there is no caption column."""
    plain = [plain_name(cell) for cell in header]
    captions, prompts = (
        [column for column, name in enumerate(plain) if pattern.fullmatch(name)]
        for pattern in (_CAPTION_COLUMN, _PROMPT_COLUMN)
    )
    return sorted(captions or prompts, key=lambda column: (len(plain[column]), plain[column]))


def _find_columns(header: Sequence[str]) -> _Columns | None:
    captions = _caption_columns(header)
    columns = _Columns(find_column(header, _IMAGE_COLUMNS), find_column(header, CLASS_COLUMNS), captions)
    return columns if captions and (columns.image, columns.class_name) != (None, None) else None


def _csv_entries(path: Path, optional: bool) -> Iterator[_Entry]:
    separator = find_separator(path, (*_IMAGE_COLUMNS, *CLASS_COLUMNS))
    rows = read_rows(path, separator)
    for _, header in islice(rows, HEADER_WITHIN_ROWS):
        if columns := _find_columns(header):
            break
        optional = optional and not _caption_columns(header)
    else:
        if optional:
            return
        raise ZstganError(f"{path} needs a header with {_NEEDS} column.")
    last = len(header) - 1
    for number, cells in rows:
        if len(cells) > len(header):
            if columns.captions != [last]:
                raise ZstganError(
                    f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                    f"Put quotation marks round a caption that holds '{separator}'."
                )
            cells[last:] = [f"{separator} ".join(cells[last:])]  # Typed without quotation marks.
        yield columns.entry(f"row {number}", cells + [""] * (len(header) - len(cells)))


def _json_entries(path: Path, optional: bool) -> Iterator[_Entry]:
    for number, record in read_records(path):
        if columns := _find_columns(list(record)):
            yield columns.entry(f"line {number}", list(record.values()))
        elif not optional or _caption_columns(list(record)):
            raise ZstganError(f"{path}, line {number}: each line must be one object with {_NEEDS}.")
