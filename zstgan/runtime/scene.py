"""A photo with its crops, and what to say when it has none."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from PIL import Image

from zstgan.errors import NoSubject, ZstganError, explained
from zstgan.io.images import ImageSource, Original, Pixels
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_models
from zstgan.native import core
from zstgan.runtime.backends.native import backbone_is_cached, open_native
from zstgan.runtime.binding import bind
from zstgan.runtime.settings import Settings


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
    masks = settings.masks()
    with explained(f"Cannot use {name}: "):
        resources = core.Resources(threads, settings.batch_size)
        return translator.find(
            pixels, settings.boxes, masks, settings.whole, settings.points, settings.size or 0, resources
        )


def no_subject(model: ModelFolder, name: str, settings: Settings, hint: str | None = None) -> NoSubject:
    """For the photo or clip `name`. A `hint` takes the place of the usual advice."""
    if settings.mask is not None:
        return NoSubject(f"Not redrawn: the mask of {name} is black. Make it white where to redraw.")
    place = f"the box of {name}" if settings.boxes else name
    others = "`mask` or `whole=True`" if settings.boxes else "`box`, `mask` or `whole=True`"
    advice = hint or f"To redraw it, give {others}."
    return NoSubject(f"Not redrawn: the model {model.name} finds no subject in {place}. {advice}")


def other_model_hint(model: ModelFolder, pixels: Pixels, threads: int) -> str | None:
    """A sentence that names another built-in model which finds a subject there. It downloads nothing."""
    for other in builtin_models():
        is_other = other.manifest.style_space != model.manifest.style_space
        if is_other and other.has("weightless/finder") and backbone_is_cached(other, "model.safetensors"):
            with suppress(ZstganError):
                if find_crops(_builtin(other.path), pixels, "", Settings(), threads):
                    return f'The built-in model {other.name} finds one: use `model="{other.name}"`.'
    return None


@cache
def _builtin(folder: Path) -> "core.Translator":
    model = ModelFolder.open(folder)
    return bind(model, open_native(model))
