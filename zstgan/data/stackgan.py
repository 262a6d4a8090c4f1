"""The pickles of StackGAN (Zhang et al., 2017), which the ZstGAN authors' code reads."""

import hashlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.data.cache import stamp
from zstgan.data.captions import Captions
from zstgan.data.catalogue import Catalogue, Item, OwnSplit
from zstgan.data.flowers import class_namer, with_plain_lotus
from zstgan.data.pickles import read_pickled_arrays, read_pickled_list
from zstgan.errors import ZstganError

_IMAGE_FILES = [f"{size}images.pickle" for size in (128, 304, 256, 76, 64)]
_EMBEDDINGS_FILE = "char-CNN-RNN-embeddings.pickle"


@dataclass(frozen=True)
class _Part:
    """`train/` or `test/`."""

    names: list[str]
    labels: list[int]
    pixels: NDArray[np.uint8]
    vectors: NDArray[Any] | None
    stamp: object


class _Pickled:
    """The images and embeddings of both parts."""

    def __init__(self, parts: list[_Part]) -> None:
        self._places = {name: (part, row) for part in parts for row, name in enumerate(part.names)}

    def read(self, name: str, size: int) -> Image.Image:
        part, row = self._places[name]
        return Image.fromarray(part.pixels[row])

    def stamp(self, name: str) -> object:
        part, row = self._places[name]
        return part.stamp, row

    def content(self, name: str) -> object:
        part, row = self._places[name]
        return hashlib.sha256(part.pixels[row]).hexdigest()

    def embeddings(self, name: str) -> NDArray[np.float32]:
        part, row = self._places[name]
        assert part.vectors is not None
        return np.atleast_2d(np.asarray(part.vectors[row], np.float32))


def is_stackgan(root: Path) -> bool:
    return _images_file(root / "train") is not None


def read_stackgan(root: Path) -> Catalogue:
    parts = [_read_part(root / name) for name in ("train", "test") if (root / name).is_dir()]
    if len({None if part.vectors is None else part.vectors.shape[1:] for part in parts}) > 1:
        raise ZstganError(f"train/ and test/ in {root} must both have {_EMBEDDINGS_FILE}, of one shape.")
    labels = {name: label for part in parts for name, label in zip(part.names, part.labels, strict=True)}
    if len(labels) != sum(len(part.names) for part in parts):
        raise ZstganError(f"The filenames.pickle files in {root} name an image twice.")

    # Birds lie in a folder for each class; flowers are all in jpg/.
    pairs = {(label, PurePosixPath(name).parent.name) for name, label in labels.items()}
    folders, numbered = dict(pairs), class_namer(root)
    in_class_folders = len(pairs) == len(folders) == len(set(folders.values()) - {""})
    class_names = folders if in_class_folders else {label: numbered(label) for label in folders}

    pickled, captions = _Pickled(parts), Captions()
    items = tuple(Item(name, class_names[label], pickled, captions) for name, label in labels.items())
    for name, label in labels.items():
        folder = folders[label] if in_class_folders else f"class_{label:05d}"
        captions.add_file(name, root / "text_c10" / folder / f"{PurePosixPath(name).name}.txt")
    unseen = tuple(sorted(class_names[label] for label in class_names.keys() - set(parts[0].labels)))
    tested = frozenset(name for part in parts[1:] for name in part.names)
    catalogue = Catalogue(
        root,
        "StackGAN pickles",
        items,
        OwnSplit("test/", unseen or None, tested),
        embeddings=None if parts[0].vectors is None else pickled,
    )
    return with_plain_lotus(catalogue)


def _images_file(folder: Path) -> Path | None:
    return next((folder / name for name in _IMAGE_FILES if (folder / name).is_file()), None)


def _read_part(folder: Path) -> _Part:
    images_file = _images_file(folder) or folder / _IMAGE_FILES[0]
    for path in (images_file, folder / "filenames.pickle", folder / "class_info.pickle"):
        if not path.is_file():
            raise ZstganError(f"{path} is missing.")
    names = read_pickled_list(folder / "filenames.pickle", str)
    labels = read_pickled_list(folder / "class_info.pickle", int)
    pixels, vectors = read_pickled_arrays(images_file), None
    if pixels.dtype != np.uint8 or pixels.ndim != 4 or pixels.shape[3] != 3 or not pixels.size:
        raise ZstganError(
            f"{images_file} should hold uint8 images of [height, width, 3], "
            f"not {pixels.dtype} {list(pixels.shape[1:])}."
        )
    counts = {"filenames.pickle": len(names), "class_info.pickle": len(labels)}
    if (folder / _EMBEDDINGS_FILE).is_file():
        vectors = read_pickled_arrays(folder / _EMBEDDINGS_FILE)
        if vectors.ndim not in (2, 3) or not vectors.size:
            raise ZstganError(f"{folder / _EMBEDDINGS_FILE} should hold [captions, size] for each image.")
        counts[_EMBEDDINGS_FILE] = len(vectors)
    for name, count in counts.items():
        if count != len(pixels):
            raise ZstganError(f"{folder / name} has {count:,} entries for {len(pixels):,} images.")
    return _Part(names, labels, pixels, vectors, stamp(images_file))
