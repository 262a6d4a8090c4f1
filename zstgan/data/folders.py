"""A folder for each class. Captions lie beside the images; tables and the split, at the top."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from zstgan.data.caption_tables import NoCaptions, read_caption_table
from zstgan.data.captions import Captions
from zstgan.data.catalogue import Catalogue, ImageFiles, Item, OwnSplit, Skipped
from zstgan.data.places import Folder, Place, place_folders
from zstgan.data.published import MATRIX_FILE, XLSA_FILE, read_attribute_matrix, read_xlsa_attributes
from zstgan.errors import ZstganError
from zstgan.io.formats import SUFFIXES, why_unread
from zstgan.io.tables import AttributeTable, read_attribute_table, read_lines
from zstgan.model.folder import MANIFEST_FILE

_LITTER = frozenset({"thumbs.db", "desktop.ini", "__macosx", "@eadir"})
_CAPTION_SUFFIXES = (".txt", ".caption")
_CAPTION_TABLES = [f"{stem}.{kind}" for stem in ("captions", "metadata") for kind in ("csv", "tsv", "jsonl")]
_CLASS_CAPTIONS = "captions.txt"


@dataclass
class _Listing:
    """Paths from the data folder. What is still in `others` at the end was not understood."""

    root: Path
    images: list[str] = field(default_factory=list)
    others: dict[str, str] = field(default_factory=dict)
    """The other files, keyed by their path in lower case."""
    skipped: list[Skipped] = field(default_factory=list)

    def take(self, *names: str) -> Path | None:
        found = next((name.lower() for name in names if name.lower() in self.others), None)
        return None if found is None else self.root / self.others.pop(found)


def read_folders(root: Path) -> Catalogue:
    listing = _list_files(root)
    places = place_folders(
        {_folder_of(name) for name in listing.images},
        kohya=any(name.endswith(".caption") for name in listing.others),
    )
    images, captions = ImageFiles(root), Captions()
    placed: dict[Item, Place] = {}
    for name in listing.images:
        if isinstance(place := places[_folder_of(name)], Place):
            placed[Item(name, place.class_name, images, captions)] = place
        else:
            listing.skipped.append(Skipped(name, place))

    _read_caption_files(listing, placed, captions)
    _read_caption_tables(listing, list(placed), captions)
    split, attributes, faults = _read_split(listing, placed), None, {}
    try:
        attributes = _read_attributes(listing)
    except ZstganError as error:
        faults["attributes"] = (str(error),)
    unused = [Skipped(name, _why_unused(name)) for name in listing.others.values()]
    skipped = (*listing.skipped, *sorted(unused, key=lambda each: each.name.count("/")))
    return Catalogue(
        root, "a folder for each class", tuple(placed), split, attributes, skipped=skipped, faults=faults
    )


def _folder_of(name: str) -> Folder:
    return tuple(name.split("/")[:-1])


def _list_files(root: Path) -> _Listing:
    listing = _Listing(root)

    def walk(folder: Path, prefix: str, above: tuple[Path, ...]) -> Iterator[str]:
        """Lists a folder's files. It follows symbolic links, except those that form a cycle."""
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
            listing.images.append(name)
        else:
            listing.others[name.lower()] = name
    return listing


def _read_caption_files(listing: _Listing, placed: Mapping[Item, Place], captions: Captions) -> None:
    used = set()
    for item in placed:
        # a.jpg and a.png share a.txt, so no file is taken off the list before the end.
        stems = item.name.lower(), item.name.rpartition(".")[0].lower()
        for name in (stem + suffix for suffix in _CAPTION_SUFFIXES for stem in stems):
            if name in listing.others:
                captions.add_file(item.name, listing.root / listing.others[name])
                used.add(name)
                break
    for name in used:
        listing.take(name)
    for place in dict.fromkeys(placed.values()):
        if path := listing.take(f"{place.class_folder}/{_CLASS_CAPTIONS}"):
            captions.add_to_class(place.class_name, captions.lines_of(path))


def _read_caption_tables(listing: _Listing, items: list[Item], captions: Captions) -> None:
    """A folder's table speaks of the images below it. Its first table that has captions is read."""
    tables = [name for name in listing.others.values() if name.rpartition("/")[2].lower() in _CAPTION_TABLES]
    for prefix in dict.fromkeys(name[: name.rfind("/") + 1] for name in tables):
        below = [item for item in items if item.name.startswith(prefix)]
        for table in _CAPTION_TABLES if below else ():
            if (path := listing.take(prefix + table)) is None:
                continue
            try:
                note = read_caption_table(path, below, captions, optional=table.startswith("metadata"))
            except NoCaptions:
                listing.skipped.append(Skipped(prefix + path.name, "it has no column of captions"))
                continue
            except ZstganError as error:
                captions.faults.append(str(error))
            else:
                listing.skipped += [Skipped(prefix + path.name, note)] if note else []
            break


def _read_split(listing: _Listing, placed: Mapping[Item, Place]) -> OwnSplit | None:
    items, testing = list(placed), [item for item, place in placed.items() if place.is_testing]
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
    if reason := why_unread(f".{suffix}"):
        return reason
    if suffix in ("xlsx", "xls", "ods", "numbers"):
        return "save it as 'CSV UTF-8', named captions.csv or attributes.csv"
    if "/" not in name and suffix in ("csv", "tsv", "json", "jsonl"):
        return "one table of each kind is read: captions.csv or captions.jsonl, and attributes.csv"
    if "/" in name and f".{suffix}" in _CAPTION_SUFFIXES:
        return "no image has the same name" + (", or it has a .txt file" if suffix != "txt" else "")
    return "it is not an image of a type that can be read"
