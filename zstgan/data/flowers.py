"""Oxford Flowers-102 (Nilsback and Zisserman, 2008), with the captions of Reed et al. (2016) if present."""

import json
from pathlib import Path

import scipy.io

from zstgan.data.catalogue import Catalogue, Item, read_lines

_STANDARD_UNSEEN = range(1, 21)


def is_flowers(root: Path) -> bool:
    return (root / "imagelabels.mat").is_file() and (root / "jpg").is_dir()


def read_flowers(root: Path) -> Catalogue:
    names_file = root / "cat_to_name.json"
    names = json.loads(names_file.read_bytes()) if names_file.is_file() else {}

    def class_name(label: int) -> str:
        return str(names.get(str(label), f"class_{label:05d}"))

    items = []
    for number, label in enumerate(scipy.io.loadmat(root / "imagelabels.mat")["labels"].ravel().tolist(), 1):
        name = f"jpg/image_{number:05d}.jpg"
        captions = read_lines(root / f"text_c10/class_{label:05d}/image_{number:05d}.txt")
        items.append(Item(name, root / name, class_name(label), captions))
    listed = [int(line.removeprefix("class_")) for line in read_lines(root / "testclasses.txt")]
    return Catalogue(root.name, tuple(items), tuple(map(class_name, listed or _STANDARD_UNSEEN)))
