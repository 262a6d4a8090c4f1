"""Reads each kind of target as users give it. csrc/runtime/style_maker.h makes its style."""

import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from zstgan.errors import NoSubject, NoSubjectWarning, ZstganError, ZstganWarning, explained
from zstgan.io.images import ImageSource, Pixels, read_image, unread_images_note
from zstgan.io.tables import attribute_order, read_attribute_table
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_with
from zstgan.model.style import Style
from zstgan.names import Names, some_of
from zstgan.native import core
from zstgan.runtime.backends.backend import Floats
from zstgan.runtime.reading import Reader
from zstgan.runtime.scene import name_of
from zstgan.runtime.settings import Settings
from zstgan.runtime.sources import find_photos

Attributes = str | os.PathLike[str] | Mapping[str, float] | Sequence[float] | Floats

_LOG = logging.getLogger("zstgan")


class StyleMaker:
    def __init__(self, model: ModelFolder, translator: "core.Translator") -> None:
        self._model, self.core, self.reader = model, translator, Reader(model, translator)

    def like(self, examples: Sequence[ImageSource], *, whole: bool = False, as_folder: bool = False) -> Style:
        """The mean style of images, or of the images in folders."""
        vectors = [style.vector for style in self.each_of(examples, whole=whole, as_folder=as_folder)]
        return self._style(np.mean(vectors, axis=0), _label_of(examples[0]))

    def each_of(
        self, examples: Sequence[ImageSource], *, whole: bool = False, as_folder: bool = False
    ) -> Iterator[Style]:
        """A style for each image. Of a folder's images, those with no subject are passed over.

        With `as_folder`, all the examples together count as one folder.
        """
        for example in examples:
            if (folder := _as_folder(example)) and (note := unread_images_note(folder)):
                warnings.warn(note, ZstganWarning, stacklevel=2)
        for group in [examples] if as_folder or not examples else [[example] for example in examples]:
            images, found = example_images(group), False
            for image in images:
                try:
                    vector = self.own(np.asarray(read_image(image)), whole=whole, name=name_of(image))
                except NoSubject:
                    if len(images) == 1:
                        raise
                    message = f"Passed over, since the example has no subject: {name_of(image)}"
                    warnings.warn(message, NoSubjectWarning, stacklevel=2)
                else:
                    found = True
                    yield self._style(vector, _label_of(image))
            if not found:
                raise NoSubject(
                    f"The model {self._model.name} finds no subject in any example of "
                    f"{some_of(map(name_of, group))}. Choose other examples, or add `whole=True`."
                )

    def own(self, photo: Pixels, *, whole: bool = False, name: str = "an image") -> Floats:
        """That of its largest subject, or with no segmenter of its centre square."""
        with explained(f"Cannot use {name}: "):
            crops = self.core.find_example(photo, whole)
        if not crops:
            raise NoSubject(
                f"The model {self._model.name} finds no subject in the example {name}. "
                "Choose another example or `model`, or add `whole=True`."
            )
        with explained():
            return self.core.style_of(crops).vector

    def text(self, sentence: str, seed: int | None, name: str | None = None) -> Style:
        """If `name` or the sentence itself names a class, the sentence says how that class is to change."""
        given = None if name is None else self.stored(name).label
        reading = self.reader.read(sentence, given)
        if reading.is_exact:
            _LOG.info(reading.summary)
        else:
            warnings.warn(reading.summary, ZstganWarning, stacklevel=3)
        with explained():
            made = self.core.from_reading(reading, _in_64_bits(seed))
        return self._style(made.vector, sentence if given is None else f"{given}, {sentence}", made.keep)

    def caption(self, sentence: str, seed: int | None = None) -> Style:
        """What E_a alone makes of it, for evaluation: no class is looked up, and nothing is refused."""
        with explained():
            return self._described(self.core.describe(sentence), sentence, seed)

    def attributes(self, attributes: Attributes, seed: int | None) -> Style:
        descriptions, label = self._model.manifest.descriptions, "attributes"
        if descriptions is None or descriptions.kind != "attributes":
            raise ZstganError(
                "`attributes` needs a model trained with attributes, and this one was not. "
                "Use `like` or `name`."
            )
        if isinstance(attributes, str | os.PathLike):
            rows = read_attribute_table(Path(attributes), descriptions.names).rows
            if len(rows) != 1:
                raise ZstganError(
                    f"{attributes} has {len(rows)} rows of values; a target has one. See `read_targets`."
                )
            [(label, attributes)] = rows.items()
        if isinstance(attributes, Mapping):
            values = list(attributes.values())
            attributes = [values[at] for at in attribute_order(list(attributes), descriptions.names)]
        vector = np.asarray(attributes, dtype=np.float32)
        if vector.shape != (descriptions.size,) or not np.isfinite(vector).all():
            raise ZstganError(f"The model takes {descriptions.size} attribute values, all finite.")
        return self._described(vector, label, seed)

    def stored(self, typed: str) -> Style:
        if (name := self._classes.find(typed)) is None:
            near = some_of(self._classes.nearest(typed))
            raise ZstganError(f"The model has no class '{typed}'. The nearest are {near}.")
        return self._style(self._model.class_styles[name], name)

    def checked(self, style: Style) -> Style:
        shape = (self._model.manifest.architecture.style_size,)
        if style.space != self._model.manifest.style_space or style.vector.shape != shape:
            fitting = builtin_with(style.space) if style.space != self._model.manifest.style_space else None
            other = f'use `model="{fitting}"`, or ' if fitting else ""
            raise ZstganError(
                f"The style '{style.label}' was made by another model: "
                f"{other}make it again with {self._model.name}."
            )
        return style

    def bound(self, style: Style, settings: Settings = Settings()) -> "core.Style":  # noqa: B008 (It is frozen.)
        """As the C++ Translator takes it. An explicit `keep` wins over the style's own."""
        vector = np.asarray(self.checked(style).vector, np.float32)
        with explained():
            bound = self.core.style(
                vector, style.keep if settings.keep is None else settings.keep, settings.strength
            )
            return self.core.with_parts(bound, settings.parts)

    def blend(self, start: Style, end: Style, share: float) -> Style:
        with explained():
            made = self.bound(start).towards(self.bound(end), share)
        return self._style(made.vector, f"{start.label} to {end.label}", made.keep)

    def varied(self, style: Style, seed: int) -> Style:
        """A look near `style`, in one of the directions in which the model's classes differ."""
        return replace(style, vector=self.core.varied(self.bound(style), int(seed) % 2**64).vector)

    def _described(self, description: Floats, label: str, seed: int | None) -> Style:
        with explained():
            return self._style(self.core.from_description(description, _in_64_bits(seed)).vector, label)

    def _style(self, vector: Floats, label: str, keep: float | None = None) -> Style:
        return Style(vector, self._model.manifest.style_space, label, keep)

    @cached_property
    def _classes(self) -> Names:
        return Names(self._model.manifest.classes)


def _in_64_bits(seed: int | None) -> int | None:
    return None if seed is None else int(seed) % 2**64


def _label_of(example: ImageSource) -> str:
    return "example" if isinstance(example, Image.Image) else Path(example).stem


def _as_folder(example: ImageSource) -> Path | None:
    return None if isinstance(example, Image.Image) or not Path(example).is_dir() else Path(example)


def example_images(examples: Sequence[ImageSource]) -> list[ImageSource]:
    """With each folder replaced by the images in it."""
    if not examples:
        raise ZstganError("There are no example images to take a style from.")
    images: list[ImageSource] = []
    for example in examples:
        images += find_photos(folder) if (folder := _as_folder(example)) else [example]
    return images
