"""Each way in which a model turns a data set's crop and a target into an image."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import NamedTuple
from zlib import crc32

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.crops import read_crop
from zstgan.data.split import same_classes
from zstgan.errors import ZstganError
from zstgan.evaluation.features import JUDGED_SIZE
from zstgan.evaluation.pairs import Trial
from zstgan.evaluation.parts import BY_CODE, BY_DESCRIPTION, BY_EXAMPLE, BY_SAMPLE
from zstgan.io.images import Pixels
from zstgan.names import some_of
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.backend import Floats
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator

_CROPS_KEPT = 64


class Row(NamedTuple):
    way: str
    """How the style is made: a key of `Redrawing.styles`."""
    keep: float | None = None
    """None means the model's default."""

    @property
    def name(self) -> str:
        return self.way if self.keep is None else f"{self.way}, keep {self.keep:g}"


class Redrawing:
    def __init__(self, translator: Translator, catalogue: Catalogue, seed: int = 0) -> None:
        self.translator, self._seed, manifest = translator, seed, translator.model.manifest
        record = manifest.descriptions
        recent = lru_cache(_CROPS_KEPT)
        self.crop: Callable[[Item], Pixels] = recent(lambda x: read_crop(x, manifest.architecture.size))
        self._scene = recent(lambda item: translator.core.of_crop(self.crop(item)))
        self._takes_captions = record is not None and record.kind == "captions"
        self._stored_as = same_classes(manifest.classes, catalogue)
        self._attributes: dict[str, Floats] = {}
        if record is not None and record.names and catalogue.attributes is not None:
            with suppress(ZstganError):  # Other attributes than the model's describe nothing to it.
                self._attributes = catalogue.attributes.in_order(record.names).rows
        self.styles: dict[str, Callable[[Item], Floats]] = {}
        """The ways to get a style from a target."""
        if manifest.architecture.domain_codes:
            self.styles[BY_CODE] = self._described
        else:
            self.styles[BY_EXAMPLE] = cache(lambda item: translator.core.style_of(self._scene(item)).vector)
        if record is not None:
            self.styles[BY_DESCRIPTION] = cache(self._described)
            self.styles[BY_SAMPLE] = cache(partial(self.sample, turn=0))

    def rows(self, ways: Collection[str], keeps: Sequence[float], trial: Trial) -> list[Row]:
        """The `ways`, or with none every way that the data allows, at each of `keeps`."""
        name = self.translator.model.name
        for keep in keeps:
            self.translator.check(Settings(keep=keep))
        if lacking := [way for way in ways if way not in self.styles]:
            raise ZstganError(f"{name} does not translate {lacking[0]}, only {' and '.join(self.styles)}.")
        chosen = [way for way in self.styles if not ways or way in ways]
        if chosen != [BY_EXAMPLE] and (why := self.why_undescribed(trial)):
            if ways or BY_EXAMPLE not in chosen:
                raise ZstganError(why)
            chosen = [BY_EXAMPLE]
        levels: list[float | None] = [*dict.fromkeys(keeps)]
        return [Row(way, keep) for keep in levels or [None] for way in chosen]

    def why_undescribed(self, trial: Trial) -> str | None:
        known = self._stored_as.keys() | self._attributes.keys()
        bare = sorted(
            {x.class_name for _, x in trial.pairs if not (x.class_name in known or self.caption(x))}
        )
        return (
            f"{self.translator.model.name} cannot be scored by description: it has no stored style for "
            f"{some_of(bare)}, and the data has no descriptions of its kind for them."
            if bare
            else None
        )

    def draw(self, row: Row, source: Item, target: Item) -> Pixels:
        return self.in_style(source, self.styles[row.way](target), row.keep)

    def in_style(self, source: Item, style: Floats, keep: float | None = None) -> Pixels:
        scene, threads = self._scene(source), usable_cores()
        job = scene, self.translator.core.style(style, keep, strength=1)
        [redrawn] = self.translator.core.redraw([job], core.Resources(threads, batch_size=8))
        return scene.composite(redrawn, (len(self.crop(source)),) * 2, threads)

    def mask(self, source: Item) -> Pixels:
        return self._scene(source).mask(usable_cores())

    def between(self, start: Floats, end: Floats, share: float) -> Floats:
        first, last = (self.translator.core.style(vector, None, strength=1) for vector in (start, end))
        return first.towards(last, share).vector

    def caption(self, target: Item) -> str | None:
        """The sentence that describes `target` to the model, if one does."""
        return max(target.captions, key=len) if self._takes_captions and target.captions else None

    def sample(self, target: Item, turn: int) -> Floats:
        """One of the styles that `--samples` gives. Each target has its own seeds, or few would be tried."""
        return self._described(target, crc32(ascii((self._seed, target.name, turn)).encode()))

    def _described(self, target: Item, seed: int | None = None) -> Floats:
        styles, name = self.translator.styles, target.class_name
        if (caption := self.caption(target)) is not None:
            return styles.caption(caption, seed).vector
        if name in self._attributes and (seed is not None or name not in self._stored_as):
            return styles.attributes(self._attributes[name], seed).vector
        stored = styles.stored(self._stored_as[name])
        return (stored if seed is None else styles.varied(stored, seed)).vector


def as_judged(result: Pixels) -> Pixels:
    return core.centre_crop(result, JUDGED_SIZE, threads=1)
