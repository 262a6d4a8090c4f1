"""Makes a style from each kind of target."""

import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from zstgan.errors import NoSubject, NoSubjectWarning, ZstganError, ZstganWarning
from zstgan.io.images import ImageSource, Pixels, read_image, unread_images_note
from zstgan.io.tables import attribute_order, read_attribute_table
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_with
from zstgan.model.manifest import DescriptionKind, Descriptions
from zstgan.model.style import Style
from zstgan.names import Names, some_of
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.choice import open_style_encoders
from zstgan.runtime.backends.forking import never_freed_in_children
from zstgan.runtime.backends.protocols import Floats, Squares, StyleEncoders
from zstgan.runtime.framing import name_of
from zstgan.runtime.reading import Reader
from zstgan.runtime.segmenter import Segmenter, squares_of
from zstgan.runtime.sources import find_photos

if TYPE_CHECKING:
    from zstgan.runtime.captions import CaptionEncoder

Attributes = str | os.PathLike[str] | Mapping[str, float] | Sequence[float] | Floats

# How far a varied style strays, as a share of the usual distance from one class to the next.
_VARIATION = 0.4

_LOG = logging.getLogger("zstgan")


class StyleMaker:
    def __init__(self, model: ModelFolder, segmenter: Segmenter | None = None) -> None:
        self._model, self._architecture, self._segmenter = model, model.manifest.architecture, segmenter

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
        threads = usable_cores()
        if self._segmenter is None:
            square = core.centre_square(photo, self._architecture.size, threads=threads)
            return np.asarray(self.encoders.from_images(square[None])[0])
        if not (subjects := self._segmenter.find(photo, name, threads, whole=whole)):
            advice = self._segmenter.other_model(photo, threads) or "Choose another, or add `whole=True`."
            raise NoSubject(f"The model {self._model.name} finds no subject in the example {name}. {advice}")
        return np.asarray(self.of_squares(squares_of(subjects[:1]))[0])

    def of_squares(self, squares: Squares) -> Floats:
        return self.encoders.from_squares(squares)

    def text(self, sentence: str, seed: int | None, name: str | None = None) -> Style:
        """If `name` or the sentence itself names a class, the sentence says how that class is to change."""
        given = None if name is None else self.stored(name).label
        reading = self.reader.read(sentence, given)
        if reading.is_exact:
            _LOG.info(reading.summary)
        else:
            warnings.warn(reading.summary, ZstganWarning, stacklevel=3)
        if reading.name is not None:
            start = self._model.class_styles[reading.name]
        elif reading.text or not self._architecture.finds_subjects:
            self._captions.sentences.check(sentence)
            start = self.caption(reading.text).vector
        else:
            start = np.zeros(self._architecture.style_size, np.float32)
        edited = self.reader.edit(start, reading, lambda words: self.caption(words).vector)
        label = sentence if given is None else f"{given}, {sentence}"
        style = replace(self._style(edited, label), keep=reading.keep)
        if seed is None:
            return style
        if reading.name is not None or not reading.text:
            return self.varied(style, seed)
        return replace(style, vector=self.caption(reading.text, seed).vector + (edited - start))

    def caption(self, sentence: str, seed: int | None = None) -> Style:
        """What E_a alone makes of it, for evaluation: no class is looked up, and nothing is refused."""
        return self._described(self._captions([sentence])[0], sentence, seed)

    def attributes(self, attributes: Attributes, seed: int | None) -> Style:
        descriptions, label = self._descriptions("attributes", "`attributes`"), "attributes"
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
        shape = (self._architecture.style_size,)
        if style.space != self._model.manifest.style_space or style.vector.shape != shape:
            fitting = builtin_with(style.space) if style.space != self._model.manifest.style_space else None
            other = f'use `model="{fitting}"`, or ' if fitting else ""
            raise ZstganError(
                f"The style '{style.label}' was made by another model: "
                f"{other}make it again with {self._model.name}."
            )
        return style

    def between(self, start: Floats, end: Floats, share: float) -> Floats:
        """`share` of the way from one style's vector to another's."""
        weighted = [(np.asarray(start, np.float32), 1 - share), (np.asarray(end, np.float32), share)]
        try:
            return core.blend_styles(weighted, unit_styles=self._architecture.unit_styles)
        except ValueError as error:
            raise ZstganError(str(error)) from error

    def towards(self, start: Floats, ends: Floats, share: float) -> Floats:
        return np.stack([self.between(start, end, share) for end in ends])

    def varied(self, style: Style, seed: int) -> Style:
        """A look near `style`, in one of the directions in which the model's classes differ."""
        offsets, spacing = self._class_spread
        direction = np.random.default_rng(seed).standard_normal(len(offsets), np.float32) @ offsets
        step = _VARIATION * spacing / np.linalg.norm(direction) * direction
        return replace(style, vector=self._levelled(style.vector) + step)

    def _levelled(self, vector: Floats) -> Floats:
        """As a blend takes it."""
        return core.unit_power(np.asarray(vector, np.float32)) if self._architecture.unit_styles else vector

    @cached_property
    def _classes(self) -> Names:
        return Names(self._model.manifest.classes)

    @cached_property
    def _class_spread(self) -> tuple[Floats, float]:
        """Each class's offset from the mean of all, and the median distance to the nearest other class."""
        vectors = np.stack([self._levelled(vector) for vector in self._model.class_styles.values()])
        nearest = [np.partition(np.linalg.norm(vectors - vector, axis=1), 1)[1] for vector in vectors]
        return vectors - vectors.mean(axis=0), float(np.median(nearest))

    def _described(self, description: Floats, label: str, seed: int | None) -> Style:
        shape = (1, self._architecture.noise_size)
        noise = np.zeros(shape) if seed is None else np.random.default_rng(seed).standard_normal(shape)
        return self._style(
            self.encoders.from_descriptions(description[None], noise.astype(np.float32))[0], label
        )

    def _descriptions(self, kind: DescriptionKind, option: str) -> Descriptions:
        descriptions = self._model.manifest.descriptions
        if descriptions is None or descriptions.kind != kind:
            raise ZstganError(
                f"{option} needs a model trained with {kind}, and this one was not. Use `like` or `name`."
            )
        return descriptions

    def _style(self, vector: Floats, label: str) -> Style:
        return Style(vector, self._model.manifest.style_space, label)

    @cached_property
    def reader(self) -> Reader:
        return Reader(self._model, lambda word: self._captions.sentences([word])[0])

    @cached_property
    def encoders(self) -> StyleEncoders:
        return open_style_encoders(self._model)

    @cached_property
    def _captions(self) -> "CaptionEncoder":
        from zstgan.runtime.captions import CaptionEncoder  # Other targets need not wait for ONNX Runtime.

        self._descriptions("captions", "`text`")
        return never_freed_in_children(CaptionEncoder(self._model))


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
