"""Reads a typed sentence for a model, by csrc/style/reader.h and edit.h."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_for_words
from zstgan.model.vocabulary import colour_names, native_vocabulary
from zstgan.native import core
from zstgan.runtime.backends.native import misfit
from zstgan.runtime.backends.protocols import Floats

if TYPE_CHECKING:
    from zstgan._core import PartColours, Reading


class Reader:
    def __init__(self, model: ModelFolder, embed: Callable[[str], Floats]) -> None:
        """`embed` is the pretrained sentence encoder."""
        self._model, self._embed, descriptions = model, embed, model.manifest.descriptions
        self._core = core.Reader(
            model.manifest.classes,
            native_vocabulary(model),
            colour_names(),
            takes_sentences=descriptions is not None and descriptions.kind == "captions",
            has_parts=model.manifest.architecture.finds_subjects,
        )

    def read(self, sentence: str, name: str | None = None) -> "Reading":
        """`name` is a class that was given beside the sentence."""
        try:
            return self._core.read(sentence, name, self._embed)
        except ValueError as error:
            other = builtin_for_words(sentence)
            is_other = other and not self._model.name.startswith(other)
            hint = f'\nFor {other}, use `model="{other}"`.' if is_other else ""
            raise ZstganError(f"{error}{hint}") from error

    def edit(self, style: Floats, reading: "Reading", describe: Callable[[str], Floats]) -> Floats:
        """`style` is that of the reading's class, or with none E_a's for its text."""
        unit_styles = self._model.manifest.architecture.unit_styles
        try:
            return self._core.edit(style, reading, self.part_colours, describe, unit_styles=unit_styles)
        except ValueError as error:
            raise ZstganError(str(error)) from error

    @cached_property
    def part_colours(self) -> "PartColours":
        architecture = self._model.manifest.architecture
        if not architecture.finds_subjects:
            return core.PartColours()
        try:
            return core.PartColours(
                self._model.weights("visual_encoder"), architecture.parts, architecture.part_size
            )
        except ValueError as error:
            raise misfit(self._model, error) from error
