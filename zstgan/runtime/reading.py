"""Reads a typed sentence for a model, by csrc/style/reader.h."""

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_for_words
from zstgan.native import core


class Reader:
    def __init__(self, model: ModelFolder, translator: "core.Translator") -> None:
        self._model, self._core = model, translator

    def read(self, sentence: str, name: str | None = None) -> "core.Reading":
        """`name` is a class that was given beside the sentence."""
        try:
            return self._core.read(sentence, name)
        except ValueError as error:
            other = builtin_for_words(sentence)
            is_other = other and not self._model.name.startswith(other)
            hint = f'\nFor {other}, use `model="{other}"`.' if is_other else ""
            raise ZstganError(f"{error}{hint}") from error

    @property
    def part_colours(self) -> "core.PartColours":
        return self._core.part_colours()
