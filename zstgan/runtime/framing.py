"""What the two ways of translating share: a photo, and the steps from it to the networks and back.

`whole_frames` shows the networks the whole photo. `subjects` shows them a square around each subject.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.io.images import ImageSource, Original, Pixels
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.protocols import Backend, Floats
from zstgan.runtime.settings import Box, Settings

MOST_BATCH_PIXELS = 2048 * 2048

_NATIVE_IMAGES_PER_CORE = 4


@dataclass(frozen=True, eq=False)
class Photo:
    name: str
    """For messages."""
    original: Original

    @classmethod
    def read(cls, source: ImageSource) -> Self:
        return cls(name_of(source), Original.read(source))

    @property
    def pixels(self) -> Pixels:
        return self.original.pixels

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    def image(self, pixels: Pixels, longest_side: int | None, threads: int) -> Image.Image:
        """`pixels` as the photo's result. With a longest side they are a plain sRGB tile or frame."""
        if longest_side is None:
            return self.original.result(pixels)
        return self.original.preview(within(pixels, longest_side, threads))


def within(pixels: Pixels, longest_side: int | None, threads: int) -> Pixels:
    """Shrunk, if they are longer than that."""
    height, width, _ = pixels.shape
    if longest_side is None or (scale := longest_side / max(width, height)) >= 1:
        return pixels
    return core.resize(pixels, (max(1, round(width * scale)), max(1, round(height * scale))), threads=threads)


def name_of(source: ImageSource) -> str:
    return "an image" if isinstance(source, Image.Image) else str(source)


class Framed(Protocol):
    """A photo, with what the networks see of it."""

    @property
    def photo(self) -> Photo: ...

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the networks' input. Photos of one shape can share a batch."""

    def restore(self, results: Pixels, threads: int, longest_side: int | None = None) -> list[Image.Image]:
        """The photo in each style of `results`, with its own fine detail."""

    def mask(self, threads: int) -> NDArray[np.uint8]:
        """White where the photo is redrawn."""


class Tracked(NamedTuple):
    box: Box
    confidence: float


RedrawNext = Callable[[Photo, Floats, int], tuple[Pixels, list[Tracked]]]
"""From a stream's next frame, a style and a count of threads, to the result and the subjects in it."""


class Framing(Protocol):
    def check(self, settings: Settings, *, saves_masks: bool = False) -> None:
        """Refuses what this way cannot do."""

    def frame(self, photo: Photo, settings: Settings, threads: int) -> Framed:
        """Any thread may call it. Raises `NoSubject` if there is nothing to redraw."""

    def redraw(self, framed: Sequence[Any], targets: Floats, settings: Settings) -> list[Pixels]:
        """For each of its own framed photos, the networks' results, one style after another."""

    def stream(self, settings: Settings) -> RedrawNext:
        """For the frames of one clip or camera."""

    def network_pixels(self, size: tuple[int, int], settings: Settings) -> int:
        """About how many the networks see of a photo of this size."""

    def recipe(self, settings: Settings) -> tuple[object, ...]:
        """The settings that shape a result, beside the mask, with their defaults filled in."""


def batch_size_for(backend: Backend, settings: Settings, image_pixels: int) -> int:
    count = settings.batch_size
    if backend.device == "cpu":
        # The engine gives each thread whole images. The others gain little from a batch on a CPU, and
        # would round an image differently in other company.
        count = _NATIVE_IMAGES_PER_CORE * usable_cores() if backend.name == "native" else 1
    return max(1, min(count, MOST_BATCH_PIXELS // image_pixels))
