"""Reads a typed sentence for a model, by csrc/style/reader.h and edit.h."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_models
from zstgan.model.vocabulary import Vocabulary
from zstgan.native import core
from zstgan.runtime.backends.protocols import Floats

if TYPE_CHECKING:
    from zstgan._core import Reading


class Reader:
    def __init__(self, model: ModelFolder) -> None:
        manifest, self.vocabulary = model.manifest, Vocabulary.of(model)
        self._architecture = manifest.architecture
        takes_sentences = manifest.descriptions is not None and manifest.descriptions.kind == "captions"
        self._core = core.Reader(
            manifest.classes, takes_sentences, self.vocabulary.model_dump() if self.vocabulary else None
        )

    def read(self, sentence: str, name: str | None = None) -> "Reading":
        """`name` is a class that was given beside the sentence."""
        try:
            return self._core.read(sentence, name)
        except ValueError as error:
            raise ZstganError(f"{error}{self._other_model(sentence)}") from error

    def edit(self, style: Floats, reading: "Reading", describe: Callable[[str], Floats]) -> Floats:
        """`style` is that of the reading's class, or with none E_a's for its text."""
        architecture = self._architecture
        parts = architecture.parts if architecture.finds_subjects else 0
        try:
            return self._core.edit(
                style,
                reading,
                describe,
                unit_styles=architecture.unit_styles,
                parts=parts,
                part_size=architecture.part_size,
            )
        except ValueError as error:
            raise ZstganError(str(error)) from error

    def _other_model(self, sentence: str) -> str:
        """Points to a built-in model of another kind, if the sentence names that kind or a class of it."""
        own = self.vocabulary.subject if self.vocabulary else None
        for model in builtin_models():
            other = Reader(model)
            if other.vocabulary is not None and (subject := other.vocabulary.subject) != own:
                with suppress(ValueError):
                    if other._core.read(sentence).name or subject in core.split_words(sentence):
                        return f'\nFor a {subject}, use `model="{model.name}"`.'
        return ""
