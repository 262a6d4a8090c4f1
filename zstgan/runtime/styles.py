"""Makes a style from each kind of target."""

import difflib
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import DescriptionKind, Descriptions
from zstgan.model.style import Style
from zstgan.pictures import PictureSource, centre_square, find_pictures, read_picture
from zstgan.runtime.backend import Floats, StyleEncoders, open_style_encoders
from zstgan.tables import read_attribute_table
from zstgan.text import SentenceEncoder, plain_words

Attributes = str | os.PathLike[str] | Mapping[str, float] | Sequence[float]


class StyleMaker:
    def __init__(self, model: ModelFolder) -> None:
        self._model, self._architecture = model, model.manifest.architecture

    def like(self, examples: Sequence[PictureSource]) -> Style:
        """The mean style of pictures, or of the pictures in folders."""
        pictures = [picture for example in examples for picture in _pictures_in(example)]
        if not pictures:
            raise ZstganError("There are no example pictures to take a style from.")
        squares = (centre_square(read_picture(picture), self._architecture.size) for picture in pictures)
        styles = np.concatenate([self._encoders.from_pictures(square[None]) for square in squares])
        label = "example" if isinstance(examples[0], Image.Image) else Path(examples[0]).stem
        return self._style(styles.mean(axis=0), label)

    def text(self, sentence: str, seed: int | None) -> Style:
        self._descriptions("captions", "--text")
        if not plain_words(sentence):
            raise ZstganError('The text has no words. Describe the target, as in "red petals".')
        return self._described(self._sentence_encoder([sentence])[0], sentence, seed)

    def attributes(self, attributes: Attributes, seed: int | None) -> Style:
        descriptions, label = self._descriptions("attributes", "--attributes"), "attributes"
        if isinstance(attributes, str | os.PathLike):
            table = read_attribute_table(Path(attributes))
            if len(table.rows) != 1:
                raise ZstganError(f"{attributes} has {len(table.rows)} rows of values; a target has one.")
            [(label, row)] = table.rows.items()
            attributes = dict(zip(table.names, row, strict=True))
        if isinstance(attributes, Mapping):
            if odd := sorted(set(attributes) ^ set(descriptions.names)):
                problem = "is missing" if odd[0] in descriptions.names else "is unknown to the model"
                raise ZstganError(f"The attribute '{odd[0]}' {problem}.")
            attributes = [attributes[name] for name in descriptions.names]
        vector = np.asarray(attributes, dtype=np.float32)
        if vector.shape != (descriptions.size,) or not np.isfinite(vector).all():
            raise ZstganError(f"The model takes {descriptions.size} attribute values, all finite.")
        return self._described(vector, label, seed)

    def stored(self, name: str) -> Style:
        styles = self._model.class_styles
        if name not in styles:
            near = difflib.get_close_matches(name, styles, n=3, cutoff=0)
            raise ZstganError(f"The model has no class '{name}'. The nearest are: {', '.join(near)}.")
        return self._style(styles[name], name)

    def _described(self, description: Floats, label: str, seed: int | None) -> Style:
        shape = (1, self._architecture.noise_size)
        noise = np.zeros(shape) if seed is None else np.random.default_rng(seed).standard_normal(shape)
        return self._style(
            self._encoders.from_descriptions(description[None], noise.astype(np.float32))[0], label
        )

    def _descriptions(self, kind: DescriptionKind, option: str) -> Descriptions:
        descriptions = self._model.manifest.descriptions
        if descriptions is None or descriptions.kind != kind:
            raise ZstganError(
                f"{option} needs a model trained with {kind}, and this one was not. Use --like or --class."
            )
        return descriptions

    def _style(self, vector: Floats, label: str) -> Style:
        return Style(vector, self._model.manifest.style_space, label)

    @cached_property
    def _encoders(self) -> StyleEncoders:
        return open_style_encoders(self._model)

    @cached_property
    def _sentence_encoder(self) -> SentenceEncoder:
        if self._model.has("text/graph"):
            return SentenceEncoder(self._model.file("text/graph"), self._model.file("text/tokenizer"))
        return SentenceEncoder.load(self._architecture.sentence_encoder)


def _pictures_in(example: PictureSource) -> Sequence[PictureSource]:
    return (
        find_pictures(Path(example))
        if not isinstance(example, Image.Image) and Path(example).is_dir()
        else [example]
    )
