"""What a data set holds, whatever its layout."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.data.cache import stamp
from zstgan.data.captions import Captions
from zstgan.io.files import checksum
from zstgan.io.images import read_image
from zstgan.io.tables import AttributeTable

Box = tuple[float, float, float, float]
"""Left, top, width and height, in pixels."""

_BOX_MARGIN = 1.25
_SKIPPED_SHOWN = 10


class Frame(NamedTuple):
    """An uncropped image, and its subject's box if the data set publishes one."""

    image: Image.Image
    box: Box | None = None

    def cropped(self) -> Image.Image:
        """The part that training reads."""
        if self.box is None:
            return self.image
        return self.image.crop(_crop_around(self.box, *self.image.size))


class Images(Protocol):
    """Where a data set's images lie, by their names."""

    def read(self, name: str, size: int) -> Image.Image:
        """The image, perhaps downscaled, but not below `size`."""

    def stamp(self, name: str) -> object:
        """A cheap value that changes whenever the image may have changed."""

    def content(self, name: str) -> object:
        """A checksum, which changes only when the image does."""


@dataclass(frozen=True)
class ImageFiles:
    folder: Path
    boxes: Mapping[str, Box] = field(default_factory=dict)

    def read(self, name: str, size: int) -> Image.Image:
        if name not in self.boxes:
            return read_image(self.folder / name, at_least=2 * size)
        return self.frame(name).cropped()

    def frame(self, name: str) -> Frame:
        return Frame(read_image(self.folder / name), self.boxes.get(name))

    def stamp(self, name: str) -> object:
        return stamp(self.folder / name), self.boxes.get(name)

    def content(self, name: str) -> object:
        return checksum(self.folder / name), self.boxes.get(name)


@dataclass(frozen=True, slots=True)
class Item:
    """One image. Its pixels and captions stay on disk until they are asked for."""

    name: str
    """Unique in its data set, and the same wherever the set is moved."""
    class_name: str
    images: Images = field(compare=False, repr=False)
    texts: Captions = field(compare=False, repr=False)

    @property
    def captions(self) -> tuple[str, ...]:
        """The image's own captions, or else those written for its class."""
        return self.texts.of_image(self.name) or self.texts.of_class(self.class_name)

    def frame(self) -> Frame:
        if isinstance(self.images, ImageFiles):
            return self.images.frame(self.name)
        return Frame(self.images.read(self.name, 0))  # Packed images have one size, and no boxes.


class Embeddings(Protocol):
    """Description vectors that came with the data set."""

    def embeddings(self, name: str) -> NDArray[np.float32]:
        """[choices, size] for one image."""


class Skipped(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"Skipped {self.name}: {self.reason}."


@dataclass(frozen=True)
class OwnSplit:
    """A zero-shot split that came with the data set."""

    name: str
    unseen: tuple[str, ...] | None
    held_out: frozenset[str] = frozenset()
    """Images of seen classes that it keeps for testing."""


@dataclass(frozen=True)
class Catalogue:
    root: Path
    layout: str
    items: tuple[Item, ...]
    split: OwnSplit | None = None
    attributes: AttributeTable | None = None
    embeddings: Embeddings | None = None
    skipped: tuple[Skipped, ...] = ()
    faults: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By kind of description, why files of it could not be read."""
    published_names: Mapping[str, str] = field(default_factory=dict)
    """The published names of renamed classes. Seeds and a checkpoint's identity are made from these."""

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def unseen(self) -> tuple[str, ...] | None:
        return None if self.split is None else self.split.unseen

    @cached_property
    def by_class(self) -> dict[str, list[Item]]:
        """The items of each class, in order of class name."""
        groups: dict[str, list[Item]] = {
            name: [] for name in sorted({item.class_name for item in self.items})
        }
        for item in self.items:
            groups[item.class_name].append(item)
        return groups


def skipped_lines(catalogue: Catalogue) -> list[str]:
    lines = list(map(str, catalogue.skipped[:_SKIPPED_SHOWN]))
    if (more := len(catalogue.skipped) - _SKIPPED_SHOWN) > 0:
        lines.append(f"Skipped {more:,} more, which `zstgan-cli info --data` lists.")
    return lines


def _crop_around(box: Box, width: int, height: int) -> tuple[int, int, int, int]:
    """The crop around `box`, with a margin, moved or shrunk to lie inside the image."""
    x, y, across, down = box
    side = max(1, min(round(_BOX_MARGIN * max(across, down)), width, height))
    left = min(max(round(x + (across - side) / 2), 0), width - side)
    top = min(max(round(y + (down - side) / 2), 0), height - side)
    return left, top, left + side, top + side
