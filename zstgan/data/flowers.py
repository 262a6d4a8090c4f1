"""Oxford Flowers-102 (Nilsback and Zisserman, 2008), with the captions of Reed et al. (2016) if present."""

import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from zstgan.data.captions import Captions
from zstgan.data.catalogue import Catalogue, ImageFiles, Item, OwnSplit
from zstgan.data.published import read_mat
from zstgan.errors import ZstganError
from zstgan.io.tables import read_lines

_STANDARD_UNSEEN = range(1, 21)
_DOUBLED, _SINGLE = "lotus lotus", "lotus"


def is_flowers(root: Path) -> bool:
    return (root / "imagelabels.mat").is_file() and (root / "jpg").is_dir()


def read_flowers(root: Path) -> Catalogue:
    class_name, images, captions = class_namer(root), ImageFiles(root), Captions()
    items = []
    for number, label in enumerate(map(int, read_mat(root / "imagelabels.mat", "labels").ravel()), 1):
        name = f"jpg/image_{number:05d}.jpg"
        captions.add_file(name, root / f"text_c10/class_{label:05d}/image_{number:05d}.txt")
        items.append(Item(name, class_name(label), images, captions))

    split = OwnSplit("the standard split", tuple(map(class_name, _STANDARD_UNSEEN)))
    if (listed := root / "testclasses.txt").is_file():
        labels = [line.lower().removeprefix("class_") for line in read_lines(listed)]
        split = OwnSplit(listed.name, tuple(class_name(int(n)) if n.isdecimal() else n for n in labels))
    return with_plain_lotus(Catalogue(root, "Flowers-102", tuple(items), split))


def with_plain_lotus(catalogue: Catalogue) -> Catalogue:
    """The published names hold this one twice. It is no general rule: "pica pica" is a magpie."""
    if _DOUBLED not in catalogue.by_class or _SINGLE in catalogue.by_class:
        return catalogue
    items = tuple(replace(x, class_name=_SINGLE) if x.class_name == _DOUBLED else x for x in catalogue.items)
    return replace(catalogue, items=items, published_names={_SINGLE: _DOUBLED})


def class_namer(root: Path) -> Callable[[int], str]:
    """Names a class by its number, from `cat_to_name.json` if that is there."""
    path = root / "cat_to_name.json"
    try:
        names = dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise ZstganError(f"{path} should map class numbers to names: {error}") from error
    return lambda label: str(names.get(str(label), f"class_{label:05d}"))
