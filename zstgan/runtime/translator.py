"""The Python interface to a trained model."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.model.style import Style
from zstgan.native import usable_cores
from zstgan.pictures import PictureSource, Pixels
from zstgan.runtime.backend import Backend, Floats, open_backend
from zstgan.runtime.framing import Photo
from zstgan.runtime.styles import Attributes, StyleMaker

BATCH_SIZE = 8
MOST_BATCH_PIXELS = 2048 * 2048
_NATIVE_PICTURES_PER_CORE = 4


@dataclass(frozen=True, kw_only=True)
class Settings:
    size: int | None = None
    """The short side at which the networks run. By default, the one they were trained for."""
    strength: float = 1.0
    """From 0, the photo's own style, to 1, the target."""
    batch_size: int = BATCH_SIZE
    """Pictures that a GPU takes at once."""

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= 1:
            raise ZstganError(f"The strength must be from 0 to 1, not {self.strength}.")
        if self.batch_size < 1 or (self.size is not None and self.size < 1):
            raise ZstganError("The size and the batch size must be at least 1.")


class Translator:
    def __init__(self, model: ModelFolder, backend: Backend) -> None:
        self.model, self.backend = model, backend
        self.styles = StyleMaker(model)

    @classmethod
    def load(cls, model: ModelName = None, backend: str = "auto", device: str = "auto") -> Self:
        """`model` is a model folder or a built-in name. By default, the newest in ./runs, else `flowers`."""
        folder = open_model(model)
        return cls(folder, open_backend(folder, backend, device))

    @property
    def classes(self) -> tuple[str, ...]:
        """Those with a stored style, unseen ones first."""
        return self.model.manifest.classes

    def style(
        self,
        *,
        like: PictureSource | Sequence[PictureSource] | None = None,
        text: str | None = None,
        attributes: Attributes | None = None,
        name: str | None = None,
        file: str | os.PathLike[str] | None = None,
        seed: int | None = None,
    ) -> Style:
        """A target, from exactly one of: example pictures, a sentence, attributes, a class, or a saved style.

        A description gives its most typical look, or with a `seed` one of the looks that fit it.
        """
        match like, text, attributes, name, file:
            case _, None, None, None, None if like is not None:
                return self.styles.like(_as_list(like))
            case None, str(), None, None, None:
                return self.styles.text(text, seed)
            case None, None, _, None, None if attributes is not None:
                return self.styles.attributes(attributes, seed)
            case None, None, None, str(), None:
                return self.styles.stored(name)
            case None, None, None, None, _ if file is not None:
                return self.styles.checked(Style.load(file))
        raise ZstganError("A style takes exactly one of like, text, attributes, name and file.")

    def blend(self, start: Style, end: Style, share: float) -> Style:
        """The style that lies `share` of the way from `start` to `end`."""
        vectors = self.styles.checked(start).vector, self.styles.checked(end).vector
        return Style(self.styles.between(*vectors, share), start.space, f"{start.label} to {end.label}")

    def translate(
        self,
        pictures: PictureSource | Iterable[PictureSource],
        style: Style,
        *,
        size: int | None = None,
        strength: float = 1.0,
        batch_size: int = BATCH_SIZE,
    ) -> list[Image.Image]:
        """Each picture in `style`, upright and at its own size. `Settings` explains the options."""
        rows = self.translate_each(pictures, [style], size=size, strength=strength, batch_size=batch_size)
        return [result for (result,) in rows]

    def translate_each(
        self,
        pictures: PictureSource | Iterable[PictureSource],
        styles: Sequence[Style],
        *,
        size: int | None = None,
        strength: float = 1.0,
        batch_size: int = BATCH_SIZE,
    ) -> list[list[Image.Image]]:
        """For each picture, its translation in every style."""
        settings, threads = Settings(size=size, strength=strength, batch_size=batch_size), usable_cores()
        photos = [self.read(picture, settings, threads) for picture in _as_list(pictures)]
        return [
            [photo.restore(result, threads) for result in results]
            for photo, results in zip(photos, self.redraw(photos, styles, settings), strict=True)
        ]

    def read(self, picture: PictureSource, settings: Settings, threads: int) -> Photo:
        manifest = self.model.manifest
        return Photo.read(picture, settings.size or manifest.architecture.size, manifest.plan.stride, threads)

    def redraw(self, photos: Sequence[Photo], styles: Sequence[Style], settings: Settings) -> list[Pixels]:
        """For each photo, its results in all K styles at the networks' scale: [K, H, W, 3]."""
        targets = np.stack([self.styles.checked(style).vector for style in styles])
        if settings.strength < 1:
            return [self._redraw_partly(photo, targets, settings.strength) for photo in photos]
        batch_size = self._batch_size(settings)
        by_shape = defaultdict(list)
        for photo in photos:
            by_shape[photo.small.shape].append(photo)
        results: dict[Photo, Pixels] = {}
        for (height, width, _), alike in by_shape.items():
            count = max(1, min(batch_size, MOST_BATCH_PIXELS // (height * width)))
            for start in range(0, len(alike), count):
                batch = alike[start : start + count]
                redrawn = self.backend.redraw(np.stack([photo.small for photo in batch]), targets)
                results.update(zip(batch, redrawn.swapaxes(0, 1), strict=True))
        return [results[photo] for photo in photos]

    def _batch_size(self, settings: Settings) -> int:
        if self.backend.device != "cpu":
            return settings.batch_size
        # The engine gives each thread whole pictures. The others gain little from a batch on a CPU, and
        # would round a picture differently in other company.
        return _NATIVE_PICTURES_PER_CORE * usable_cores() if self.backend.name == "native" else 1

    def _redraw_partly(self, photo: Photo, targets: Floats, strength: float) -> Pixels:
        own = self.styles.own(photo.pixels)
        blends = np.stack([self.styles.between(own, target, strength) for target in targets])
        return self.backend.redraw(photo.small[None], blends)[:, 0]


def _as_list(pictures: PictureSource | Iterable[PictureSource]) -> list[PictureSource]:
    return [pictures] if isinstance(pictures, str | os.PathLike | Image.Image) else list(pictures)
