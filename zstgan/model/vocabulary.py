"""The words of a model's training captions. csrc/style/reader.h reads sentences by it."""

import json
from functools import cache
from typing import Self

from pydantic import Field, ValidationError

from zstgan.config import Record
from zstgan.errors import ZstganError, first_problem
from zstgan.model.folder import ModelFolder
from zstgan.native import core

ROLE = "vocabulary"
FILE_NAME = "vocabulary.json"
COLOURS_ROLE = "text/colours"
"""The role of the file in which an export holds `colour_names` for libzstgan."""


class Vocabulary(Record):
    subject: str
    """The noun that most captions use for the subject, such as "flower". Empty if they do not agree."""
    example: str
    """A caption that works, for refusals to show."""
    common: tuple[str, ...]
    """Most used first. Only these can be what a sentence is about."""
    rare: tuple[str, ...]
    whole: tuple[str, ...]
    """Words whose colour is that of the whole subject: "petals"."""
    places: dict[str, tuple[float, ...]]
    """For a word such as "wings", how much of each of the segmenter's parts it names."""
    paints: dict[str, tuple[float, float, float]] = Field({}, exclude=True)
    """Only older files have it, and nothing reads it."""

    @classmethod
    def of(cls, model: ModelFolder) -> Self | None:
        if not model.has(ROLE):
            return None
        file = model.file(ROLE)
        try:
            return cls.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise ZstganError(f"{file} is damaged: {first_problem(error)}") from error


def native_vocabulary(model: ModelFolder) -> core.Vocabulary:
    """The vocabulary as the C++ core takes it."""
    vocabulary = Vocabulary.of(model)
    return core.Vocabulary(vocabulary.model_dump() if vocabulary else None)


def part_names(model: ModelFolder) -> list[str]:
    """The names that `part` takes: words, or numbers if there were no captions. Empty with no segmenter."""
    architecture = model.manifest.architecture
    return native_vocabulary(model).part_names(architecture.parts) if architecture.part_values else []


@cache
def colour_names() -> dict[str, str]:
    """The hex codes of the 949 names in the xkcd colour survey, which the build takes from matplotlib."""
    return dict(json.loads(core.COLOUR_NAMES_JSON))


@cache
def basic_colour(word: str) -> int | None:
    """The index of the basic colour that `word` names in any form, or None."""
    stems = [core.stem(colour) for colour in core.BASIC_COLOURS]
    return stems.index(core.stem(word)) if core.stem(word) in stems else None


def is_noun(word: str) -> bool:
    return core.is_noun(word) and basic_colour(word) is None and not word.isdigit()
