"""Picks the reader for a data folder."""

from dataclasses import replace
from pathlib import Path

from zstgan.data import cub
from zstgan.data.catalogue import Catalogue, Skipped
from zstgan.data.flowers import is_flowers, read_flowers
from zstgan.data.folders import read_folders
from zstgan.data.stackgan import is_stackgan, read_stackgan
from zstgan.errors import ZstganError
from zstgan.io.tables import AttributeTable
from zstgan.names import Names, some_of


def read_catalogue(root: Path, split: str | None = None, *, one_will_do: bool = False) -> Catalogue:
    """Lists a data set, and opens no image. It must have two classes, unless `one_will_do`."""
    if not root.is_dir():
        raise ZstganError(f"There is no data folder {root}.")
    root = root.resolve()
    if split is not None:
        if not cub.is_cub(root):
            raise ZstganError(
                f"Only CUB has splits to choose from. For {root.name}, name the unseen classes."
            )
        if (known := Names(cub.SPLITS).find(split)) is None:
            raise ZstganError(f"There is no split '{split}'. Choose {' or '.join(cub.SPLITS)}.")
        catalogue = cub.read_cub(root, known)
    elif is_stackgan(root):
        catalogue = read_stackgan(root)
    elif cub.is_cub(root):
        catalogue = cub.read_cub(root, None)
    elif is_flowers(root):
        catalogue = read_flowers(root)
    else:
        catalogue = read_folders(root)
    check_classes(catalogue, one_will_do=one_will_do)
    faults = {**catalogue.faults, "captions": tuple(dict.fromkeys(catalogue.items[0].texts.faults))}
    unread = [Skipped(f"a file of {kind}", fault.rstrip(".")) for kind in faults for fault in faults[kind]]
    catalogue = replace(catalogue, faults=faults, skipped=(*unread, *catalogue.skipped))
    return catalogue if catalogue.attributes is None else _match_rows(catalogue, catalogue.attributes)


def check_classes(catalogue: Catalogue, *, one_will_do: bool = False) -> None:
    if len(catalogue.by_class) < (1 if one_will_do else 2):
        hint = "".join(f"\n{skipped}" for skipped in catalogue.skipped[:1])
        least = "one class" if one_will_do else "two classes"
        raise ZstganError(f"{catalogue.root} needs at least {least}, each a folder of images.{hint}")


def _match_rows(catalogue: Catalogue, table: AttributeTable) -> Catalogue:
    """Gives the attribute table's rows the names that the classes have."""
    classes, typed_as = Names(catalogue.by_class), dict[str, str]()
    skipped = [
        Skipped(f"the attribute column '{name}'", "it holds words or ids, not values")
        for name in table.ignored
    ]
    for typed in table.rows:
        if (name := classes.find(typed)) is None:
            skipped.append(Skipped(f"the attributes of '{typed}'", "no class with images has that name"))
        elif typed_as.setdefault(name, typed) != typed:
            raise ZstganError(
                f"The attribute table has two rows for one class: {some_of([typed_as[name], typed])}."
            )
    rows = {name: table.rows[typed] for name, typed in typed_as.items()}
    return replace(catalogue, attributes=replace(table, rows=rows), skipped=(*skipped, *catalogue.skipped))
