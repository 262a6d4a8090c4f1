"""The rows of the translation table: each way to turn a source and a target into a picture."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from zstgan.data.catalogue import Item
from zstgan.data.squares import read_square
from zstgan.evaluation.colour_transfer import transfer_colours
from zstgan.pictures import Pixels
from zstgan.runtime.backend import Floats
from zstgan.runtime.translator import Translator

Redraw = Callable[[Item, Item], Pixels]


class Redrawing:
    def __init__(self, translator: Translator) -> None:
        self.translator, manifest = translator, translator.model.manifest
        self.square: Callable[[Item], Pixels] = cache(lambda x: read_square(x, manifest.architecture.size))
        self._takes_captions = manifest.descriptions is not None and manifest.descriptions.kind == "captions"
        self.styles: dict[str, Callable[[Item], Floats]] = {}
        """The model's rows, and how each gets a style from a target."""
        if manifest.architecture.domain_codes:
            self.styles["by domain code"] = self._stored
        else:
            self.styles["by example"] = cache(lambda item: translator.styles.own(self.square(item)))
        if manifest.descriptions is not None:
            self.styles["by description"] = cache(self._described)

    def squares(self, items: Sequence[Item]) -> Pixels:
        return np.stack([self.square(item) for item in items])

    def rows(self) -> dict[str, Redraw]:
        def by(style_of: Callable[[Item], Floats]) -> Redraw:
            return lambda source, target: self.in_style(source, style_of(target))

        return {
            "source unchanged": lambda source, _: self.square(source),
            "colour transfer": lambda *pair: transfer_colours(*map(self.square, pair)),
            "target copied": lambda _, target: self.square(target),
            **{row: by(style_of) for row, style_of in self.styles.items()},
        }

    def in_style(self, source: Item, style: Floats) -> Pixels:
        return np.asarray(self.translator.backend.redraw(self.square(source)[None], style[None])[0, 0])

    def caption(self, target: Item) -> str | None:
        """The sentence that describes `target` to the model, if one does."""
        return max(target.captions, key=len) if self._takes_captions and target.captions else None

    def _described(self, target: Item) -> Floats:
        caption = self.caption(target)
        return self._stored(target) if caption is None else self.translator.style(text=caption).vector

    def _stored(self, target: Item) -> Floats:
        return self.translator.model.class_styles[target.class_name]
