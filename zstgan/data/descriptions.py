"""The description vectors that E_a learns from."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from zstgan.config import Pretrained
from zstgan.data.cache import cached_file, scratch_array
from zstgan.data.catalogue import Catalogue, Embeddings, Item
from zstgan.errors import ZstganError
from zstgan.io.files import fingerprint
from zstgan.io.tables import AttributeTable
from zstgan.model.manifest import Descriptions
from zstgan.reporting import SILENT, Reporter
from zstgan.text import SentenceEncoder

_CAPTIONS_PER_CLASS = 32
_FRAGMENT_EVERY = 3
_FRAGMENT_WORDS = (2, 6)
_CHUNK = 8192

Vectors = NDArray[np.float32]
Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Described:
    record: Descriptions
    vectors: Vectors
    """[choices, pictures, size], memory-mapped: one or more for each training picture."""
    by_class: dict[str, Vectors]
    """A few for each class that has any. These give the stored styles and never reach training."""


def describe_by_attributes(table: AttributeTable, training: Sequence[Item]) -> Described:
    vectors = scratch_array((1, len(training), len(table.names)), np.float32)
    for index, item in enumerate(training):
        vectors[0, index] = table.rows[item.class_name]
    return Described(
        Descriptions(kind="attributes", size=len(table.names), names=table.names),
        vectors,
        {name: row[None] for name, row in table.rows.items()},
    )


def describe_by_embeddings(catalogue: Catalogue, given: Embeddings, training: Sequence[Item]) -> Described:
    def of(item: Item) -> Vectors:
        if not np.isfinite(embeddings := given.embeddings(item.name)).all():
            raise ZstganError(f"The embeddings of {item.name} are not all finite.")
        return embeddings

    choices, size = of(training[0]).shape
    vectors = scratch_array((choices, len(training), size), np.float32)
    for index, item in enumerate(training):
        vectors[:, index] = of(item)
    by_class = {
        name: np.stack(
            [of(item)[turn % choices] for turn, item in enumerate(spread(items, _CAPTIONS_PER_CLASS))]
        )
        for name, items in catalogue.by_class.items()
    }
    return Described(Descriptions(kind="embeddings", size=size), vectors, by_class)


def describe_by_captions(
    catalogue: Catalogue,
    training: Sequence[Item],
    model: Pretrained,
    *,
    per_picture: int,
    out_of_time: Callable[[], bool] = lambda: False,
    reporter: Reporter = SILENT,
) -> Described:
    """Encodes one caption of every picture, then another, until all are done or time is short."""
    encoder = SentenceEncoder.load(model)

    def encode(sentences: Sequence[str]) -> Path:
        def write(file: BinaryIO) -> None:
            places = {sentence: place for place, sentence in enumerate(dict.fromkeys(sentences))}
            np.save(file, encoder(list(places))[[places[sentence] for sentence in sentences]])

        return cached_file("captions", f"{fingerprint(model.source, model.revision, sentences)}.npy", write)

    def encode_all(sentences: Iterator[str]) -> list[Path]:
        return [encode(chunk) for chunk in iter(lambda: list(islice(sentences, _CHUNK)), [])]

    captions = _TrainingCaptions(training)
    rounds: list[list[Path]] = []
    count = min(per_picture, captions.most)
    for turn in range(count):
        rounds.append(encode_all(captions.turn(turn)))
        if turn % _FRAGMENT_EVERY == 0:
            # People type "red petals", and the encoder puts that far from any full caption.
            rng = random.Random(turn)
            rounds.append(encode_all(_fragment(sentence, rng) for sentence in captions.turn(turn)))
        reporter.progress("Encoding captions", (turn + 1) / count)
        if out_of_time():
            break

    size = np.load(rounds[0][0], "r").shape[1]
    vectors = scratch_array((len(rounds), len(training), size), np.float32)
    for choice, paths in enumerate(rounds):
        for chunk, path in enumerate(paths):
            vectors[choice, chunk * _CHUNK : (chunk + 1) * _CHUNK] = np.load(path)
    samples = {
        name: spread(all_captions(items), _CAPTIONS_PER_CLASS) for name, items in catalogue.by_class.items()
    }
    encoded = chain.from_iterable(map(np.load, encode_all(chain.from_iterable(samples.values()))))
    by_class = {name: np.stack(list(islice(encoded, len(some)))) for name, some in samples.items() if some}
    return Described(Descriptions(kind="captions", size=size), vectors, by_class)


class _TrainingCaptions:
    """A picture with no caption borrows from its classmates."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items, self.most = items, 0
        self._lenders: dict[str, list[Item]] = {}
        for item in items:
            if captions := item.captions:
                self._lenders.setdefault(item.class_name, []).append(item)
                self.most = max(self.most, len(captions))

    def turn(self, turn: int) -> Iterator[str]:
        """One caption for each picture."""
        for index, item in enumerate(self._items):
            lenders = self._lenders[item.class_name]
            captions = item.captions or lenders[(index + turn) % len(lenders)].captions
            yield captions[turn % len(captions)]


def all_captions(items: Sequence[Item]) -> list[str]:
    """Those written for the whole class count once, or a stride could keep hitting the same one."""
    return [caption for captions in dict.fromkeys(item.captions for item in items) for caption in captions]


def spread(choices: Sequence[Choice], most: int) -> list[Choice]:
    """Evenly spaced, from first to last."""
    count = min(most, len(choices))
    return [choices[turn * len(choices) // count] for turn in range(count)]


def _fragment(sentence: str, rng: random.Random) -> str:
    words = sentence.split()
    length = min(len(words), rng.randint(*_FRAGMENT_WORDS))
    start = rng.randint(0, len(words) - length)
    return " ".join(words[start : start + length])
