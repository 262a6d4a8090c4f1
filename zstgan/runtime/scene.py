"""A photo with its crops, and what to say when it has none."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from PIL import Image

from zstgan.errors import NoSubject, explained
from zstgan.io.images import ImageSource, Original, Pixels
from zstgan.model.folder import ModelFolder
from zstgan.native import core
from zstgan.runtime.settings import Box, Settings

_LEAST_CONFIDENCE = 0.5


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

    def size_within(self, longest_side: int | None) -> tuple[int, int]:
        scale = min(1, longest_side / max(self.size)) if longest_side else 1
        return max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))

    def preview(self, longest_side: int | None, threads: int) -> Image.Image:
        """In plain sRGB."""
        return self.original.preview(
            core.resize(self.pixels, self.size_within(longest_side), threads=threads)
        )


def name_of(source: ImageSource) -> str:
    return "an image" if isinstance(source, Image.Image) else str(source)


class Scene(NamedTuple):
    photo: Photo
    crops: "core.Scene"
    """One for each subject, largest first. For a model with no segmenter, the whole frame."""

    def image(self, redrawn: "core.Redrawn", threads: int, longest_side: int | None = None) -> Image.Image:
        """With a longest side, it is a tile or a frame in plain sRGB."""
        pixels = self.crops.composite(redrawn, self.photo.size_within(longest_side), threads)
        original = self.photo.original
        return original.result(pixels) if longest_side is None else original.preview(pixels)


def find_crops(
    translator: "core.Translator", pixels: Pixels, name: str, settings: Settings, threads: int
) -> "core.Scene":
    masks = settings.masks
    with explained(f"Cannot use {name}: "):
        resources = core.Resources(threads, settings.batch_size)
        return translator.find(
            pixels, settings.boxes, masks, settings.whole, settings.points, settings.size or 0, resources
        )


def no_subject(model: ModelFolder, name: str, settings: Settings) -> NoSubject:
    """For the photo or clip `name`."""
    if settings.mask is not None:
        return NoSubject(f"Not redrawn: the mask of {name} is black. Make it white where to redraw.")
    place = f"the box of {name}" if settings.boxes else name
    others = "`mask` or `whole=True`" if settings.boxes else "`box`, `mask` or `whole=True`"
    advice = f"To redraw it, give {others}, or choose another `model`."
    return NoSubject(f"Not redrawn: the model {model.name} finds no subject in {place}. {advice}")


def note_unsure_frame(
    model: ModelFolder, name: str, size: tuple[int, int], subjects: Sequence[tuple[Box, float]]
) -> None:
    """Logs what `whole` redraws when the segmenter finds no subject of its kind."""
    for box, confidence in subjects:
        if confidence < _LEAST_CONFIDENCE:
            what = "the entire frame" if box == (0, 0, *size) else "only what resembles one"
            logging.getLogger("zstgan").info(
                f"The model {model.name} finds no subject in {name}, so it redraws {what}. "
                "To redraw one object, give `mask`."
            )
