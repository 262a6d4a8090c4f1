"""The Python interface to a trained model."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.model.style import Style
from zstgan.pictures import PictureSource, read_picture
from zstgan.runtime.backend import Backend, open_backend
from zstgan.runtime.framing import restore, shrink
from zstgan.runtime.styles import Attributes, StyleMaker

BATCH_SIZE = 8


class Translator:
    def __init__(self, model: ModelFolder, backend: Backend) -> None:
        self.model, self.backend = model, backend
        self._styles = StyleMaker(model)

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
        seed: int | None = None,
    ) -> Style:
        """A target, from exactly one of: example pictures, a sentence, attributes, or a class's name.

        A description gives its most typical look, or with a `seed` one of the looks that fit it.
        """
        match like, text, attributes, name:
            case _, None, None, None if like is not None:
                return self._styles.like(_as_list(like))
            case None, str(), None, None:
                return self._styles.text(text, seed)
            case None, None, _, None if attributes is not None:
                return self._styles.attributes(attributes, seed)
            case None, None, None, str():
                return self._styles.stored(name)
        raise ZstganError("A style takes exactly one of like, text, attributes and name.")

    def translate(
        self,
        pictures: PictureSource | Iterable[PictureSource],
        style: Style,
        *,
        size: int | None = None,
        batch_size: int = BATCH_SIZE,
    ) -> list[Image.Image]:
        """Each picture in `style`, at its own size. `size` is the short side at which the networks run."""
        rows = self.translate_each(pictures, [style], size=size, batch_size=batch_size)
        return [result for (result,) in rows]

    def translate_each(
        self,
        pictures: PictureSource | Iterable[PictureSource],
        styles: Sequence[Style],
        *,
        size: int | None = None,
        batch_size: int = BATCH_SIZE,
    ) -> list[list[Image.Image]]:
        """For each picture, its translation in every style."""
        manifest = self.model.manifest
        if any(style.space != manifest.style_space for style in styles):
            raise ZstganError("That style was made by another model. Make it again with this one.")
        vectors = np.stack([style.vector for style in styles])
        photos = [read_picture(picture) for picture in _as_list(pictures)]
        inputs = [shrink(photo, size or manifest.architecture.size, manifest.plan.stride) for photo in photos]
        by_shape = defaultdict(list)
        for index, pixels in enumerate(inputs):
            by_shape[pixels.shape].append(index)

        rows: list[list[Image.Image]] = [[] for _ in photos]
        for indices in by_shape.values():
            for start in range(0, len(indices), batch_size):
                batch = indices[start : start + batch_size]
                results = self.backend.redraw(np.stack([inputs[index] for index in batch]), vectors)
                for index, row in zip(batch, results.swapaxes(0, 1), strict=True):
                    rows[index] = [restore(result, photos[index]) for result in row]
        return rows


def _as_list(pictures: PictureSource | Iterable[PictureSource]) -> list[PictureSource]:
    return [pictures] if isinstance(pictures, str | os.PathLike | Image.Image) else list(pictures)
