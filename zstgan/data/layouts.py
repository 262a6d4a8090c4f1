"""Picks the reader for a data folder."""

from pathlib import Path

from zstgan.data.catalogue import Catalogue
from zstgan.data.flowers import is_flowers, read_flowers
from zstgan.data.folders import read_folders
from zstgan.errors import ZstganError


def read_catalogue(root: Path, split: str | None = None) -> Catalogue:
    if split is not None:
        raise ZstganError(f"{root} has no split called '{split}'.")
    if not root.is_dir():
        raise ZstganError(f"There is no data folder {root}.")
    root = root.resolve()
    catalogue = read_flowers(root) if is_flowers(root) else read_folders(root)
    if len(catalogue.by_class) < 2:
        raise ZstganError(f"{root} needs at least two classes, each a folder of pictures.")
    return catalogue
