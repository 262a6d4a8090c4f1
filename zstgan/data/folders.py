"""A folder for each class. Captions lie beside the pictures; tables and the split, at the top."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from zstgan.data.caption_tables import read_caption_table
from zstgan.data.captions import Captions
from zstgan.data.catalogue import Catalogue, Item, OwnSplit, PictureFiles, Skipped
from zstgan.data.published import MATRIX_FILE, XLSA_FILE, read_attribute_matrix, read_xlsa_attributes
from zstgan.errors import ZstganError
from zstgan.model.folder import MANIFEST_FILE
from zstgan.pictures import SUFFIXES
from zstgan.tables import AttributeTable, read_attribute_table, read_lines

_LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir"})
_TESTING_FOLDERS = frozenset({"val", "valid", "validation", "test"})
_CAPTION_TABLES = [f"{stem}.{kind}" for stem in ("captions", "metadata") for kind in ("csv", "tsv", "jsonl")]
_CLASS_CAPTIONS = "captions.txt"


@dataclass
class _Listing:
    """Paths from the data folder. What is still in `others` at the end was not understood."""

    root: Path
    pictures: list[str] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)
    """By their lower case."""
    skipped: list[Skipped] = field(default_factory=list)

    def take(self, *names: str) -> Path | None:
        found = next((name.lower() for name in names if name.lower() in self.others), None)
        return None if found is None else self.root / self.others.pop(found)


def read_folders(root: Path) -> Catalogue:
    listing = _list_files(root)
    depth = _class_depth(listing.pictures)
    pictures, captions, items = PictureFiles(root), Captions(), []
    for name in listing.pictures:
        folders = name.split("/")[:-1]
        if len(folders) > depth:
            items.append(Item(name, sys.intern(folders[depth]), pictures, captions))
        else:
            listing.skipped.append(Skipped(name, "it lies in no class's folder"))

    _read_caption_files(listing, items, depth, captions)
    if items and (table := listing.take(*_CAPTION_TABLES)):
        listing.skipped += read_caption_table(table, items, captions)
    split, attributes = _read_split(listing, items, depth), _read_attributes(listing)
    unused = [Skipped(name, _why_unused(name)) for name in listing.others.values()]
    skipped = (*listing.skipped, *sorted(unused, key=lambda each: each.name.count("/")))
    return Catalogue(root, "a folder for each class", tuple(items), split, attributes, skipped=skipped)


def _list_files(root: Path) -> _Listing:
    listing = _Listing(root)

    def walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
        """Follows links, since people link classes in from elsewhere, but not round in a circle."""
        try:
            names = sorted(path.name for path in folder.iterdir())
        except OSError as error:
            listing.skipped.append(Skipped(prefix, f"it cannot be opened ({error.strerror})"))
            return
        names = [name for name in names if not name.startswith(".") and name.lower() not in _LITTER]
        if prefix and not names:
            listing.skipped.append(Skipped(prefix, "the folder is empty"))
        if prefix and MANIFEST_FILE in names and any(name.endswith(".safetensors") for name in names):
            # `train --data .` puts its sample sheets here, and must not find them as a class when it resumes.
            listing.skipped.append(Skipped(prefix, "it is a model folder"))
            return
        for name in names:
            if (legible := os.fsencode(name).decode(errors="replace")) != name:
                listing.skipped.append(Skipped(prefix + legible, "its name is not UTF-8"))
            elif not (folder / name).is_dir():
                yield prefix + name
            elif (inner := (folder / name).resolve()) not in above:
                yield from walk(inner, f"{prefix}{name}/", (*above, inner))

    for name in walk(root, "", (root,)):
        if "." + name.rpartition(".")[2].lower() in SUFFIXES:
            listing.pictures.append(name)
        else:
            listing.others[name.lower()] = name
    return listing


def _class_depth(pictures: list[str]) -> int:
    """How many folders lie above the classes: one such as `images/`, then perhaps `train/` and `test/`."""
    folders = {tuple(name.split("/")[:-1]) for name in pictures}
    depth = 0
    while any(len(parts) > depth + 1 for parts in folders):
        level = {parts[depth].lower() for parts in folders if len(parts) > depth}
        if len(level) > 1:
            return depth + (level - _TESTING_FOLDERS == {"train"})
        depth += 1
    return depth


def _read_caption_files(listing: _Listing, items: list[Item], depth: int, captions: Captions) -> None:
    used = set()
    for item in items:
        # a.jpg and a.png share a.txt, so no file is taken off the list before the end.
        for name in (f"{item.name}.txt".lower(), f"{item.name.rpartition('.')[0]}.txt".lower()):
            if name in listing.others:
                captions.add_to_picture(item.name, read_lines(listing.root / listing.others[name]))
                used.add(listing.others[name])
                break
    for name in used:
        listing.take(name)
    for folder in dict.fromkeys("/".join(item.name.split("/")[: depth + 1]) for item in items):
        if path := listing.take(f"{folder}/{_CLASS_CAPTIONS}"):
            captions.add_to_class(folder.rpartition("/")[2], read_lines(path))


def _read_split(listing: _Listing, items: list[Item], depth: int) -> OwnSplit | None:
    testing = [
        item for item in items if depth and item.name.split("/")[depth - 1].lower() in _TESTING_FOLDERS
    ]
    held_out = frozenset(item.name for item in testing if len(testing) < len(items))
    if path := listing.take("unseen.txt", "testclasses.txt"):
        return OwnSplit(path.name, tuple(read_lines(path)), held_out)
    if not held_out:
        return None
    trained = {item.class_name for item in items if item.name not in held_out}
    unseen = tuple(sorted({item.class_name for item in testing} - trained))
    return OwnSplit("the folders beside train/", unseen or None, held_out)


def _read_attributes(listing: _Listing) -> AttributeTable | None:
    if path := listing.take("attributes.csv", "attributes.tsv"):
        return read_attribute_table(path)
    if path := listing.take(XLSA_FILE):
        return read_xlsa_attributes(path, listing.take("attributes.txt"))
    if path := listing.take(MATRIX_FILE, f"attributes/{MATRIX_FILE}"):
        if (classes := listing.take("classes.txt")) is None:
            raise ZstganError(f"{path} needs classes.txt in {listing.root}, to name its rows.")
        return read_attribute_matrix(path, classes, listing.take("attributes.txt"))
    return None


def _why_unused(name: str) -> str:
    suffix = name.rpartition(".")[2].lower()
    if suffix in ("xlsx", "xls", "ods", "numbers"):
        return "save it as 'CSV UTF-8', named captions.csv or attributes.csv"
    if "/" not in name and suffix in ("csv", "tsv", "json", "jsonl"):
        return "one table of each kind is read: captions.csv or captions.jsonl, and attributes.csv"
    if "/" in name and suffix == "txt":
        return "no picture has the same name"
    return "it is not a picture of a type that can be read"
