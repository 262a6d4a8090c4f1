"""A folder for each class. Captions may lie beside the pictures; attributes and the split, at the top."""

from pathlib import Path

from zstgan.data.catalogue import Catalogue, Item, read_lines
from zstgan.pictures import find_pictures
from zstgan.tables import read_attribute_table


def read_folders(root: Path) -> Catalogue:
    items = []
    for path in find_pictures(root):
        relative = path.relative_to(root)
        if len(relative.parts) > 1:
            items.append(
                Item(relative.as_posix(), path, relative.parts[0], read_lines(path.with_suffix(".txt")))
            )
    split, table = root / "unseen.txt", root / "attributes.csv"
    return Catalogue(
        root.name,
        tuple(items),
        unseen=read_lines(split) if split.is_file() else None,
        attributes=read_attribute_table(table) if table.is_file() else None,
    )
