"""What a model's training captions taught it of words. csrc/style/reader.h reads sentences by it."""

from typing import Self

from pydantic import ValidationError

from zstgan.config import Record
from zstgan.errors import ZstganError, first_problem
from zstgan.model.folder import ModelFolder

ROLE = "vocabulary"
FILE_NAME = "vocabulary.json"


class Vocabulary(Record):
    subject: str
    """What most captions call it: "flower". Empty if they do not agree."""
    example: str
    """A caption that works, for refusals to show."""
    common: tuple[str, ...]
    """Most used first. Only these can be what a sentence is about."""
    rare: tuple[str, ...]
    whole: tuple[str, ...]
    """Words whose colour is that of the whole subject: "petals"."""
    places: dict[str, tuple[float, ...]]
    """For a word such as "wings", how much of each of the segmenter's parts it names."""
    paints: dict[str, tuple[float, float, float]]
    """With a segmenter, each basic colour as a part's row of a style holds it."""

    @classmethod
    def of(cls, model: ModelFolder) -> Self | None:
        if not model.has(ROLE):
            return None
        file = model.file(ROLE)
        try:
            return cls.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise ZstganError(f"{file} is damaged: {first_problem(error)}") from error
