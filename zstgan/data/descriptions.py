"""The description vectors that E_a learns from."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from zstgan.config import Architecture, Pretrained
from zstgan.data.cache import cached_file, scratch_array
from zstgan.data.catalogue import Catalogue, Embeddings, Item
from zstgan.errors import ZstganError
from zstgan.io.files import fingerprint
from zstgan.io.tables import AttributeTable
from zstgan.model.manifest import Descriptions
from zstgan.reporting import SILENT, Reporter
from zstgan.text import SentenceEncoder, words_of

_CAPTIONS_PER_CLASS = 32
_FRAGMENT_EVERY = 3
_FRAGMENT_WORDS = (2, 6)
_CHUNK = 8192
_MOST_WORDS = 48

Vectors = NDArray[np.float32]
Choice = TypeVar("Choice")


@dataclass(frozen=True)
class Words:
    """Captions as rows of the `vectors` of their words, with -1 after a caption's end."""

    vectors: Vectors
    trained: int
    """How many of the first vectors belong to the training captions."""
    captions: NDArray[np.int32]
    """[choices, images, places], memory-mapped."""
    by_class: dict[str, NDArray[np.int32]]


@dataclass(frozen=True)
class Described:
    record: Descriptions
    vectors: Vectors
    """[choices, images, size], memory-mapped: one or more for each training image."""
    by_class: dict[str, Vectors]
    """A few vectors for each described class. They give the stored styles and never reach training."""
    words: Words | None = None
    """If given, the vectors are blank until a word encoder has read these."""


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
    per_image: int,
    out_of_time: Callable[[], bool] = lambda: False,
    reporter: Reporter = SILENT,
) -> Described:
    """Encodes one caption of every image, then another, until all are done or time is short."""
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
    count = min(per_image, captions.most)
    for turn in range(count):
        rounds += map(encode_all, captions.choices(turn))
        reporter.progress("Encoding captions", (turn + 1) / count)
        if out_of_time():
            break

    size = np.load(rounds[0][0], "r").shape[1]
    vectors = scratch_array((len(rounds), len(training), size), np.float32)
    for choice, paths in enumerate(rounds):
        for chunk, path in enumerate(paths):
            vectors[choice, chunk * _CHUNK : (chunk + 1) * _CHUNK] = np.load(path)
    samples = _class_captions(catalogue)
    encoded = chain.from_iterable(map(np.load, encode_all(chain.from_iterable(samples.values()))))
    by_class = {name: np.stack(list(islice(encoded, len(some)))) for name, some in samples.items()}
    return Described(Descriptions(kind="captions", size=size), vectors, by_class)


def describe_by_words(
    catalogue: Catalogue, training: Sequence[Item], architecture: Architecture, *, per_image: int
) -> Described:
    """Encodes each distinct word once, which is fast enough to cover every caption."""
    rows: dict[str, int] = {}

    def numbered(sentence: str) -> list[int]:
        words = [rows.setdefault(word, len(rows)) for word in words_of(sentence)[:_MOST_WORDS]]
        return words + [-1] * (_MOST_WORDS - len(words))

    source = _TrainingCaptions(training)
    choices = [choice for turn in range(min(per_image, source.most)) for choice in source.choices(turn)]
    captions = scratch_array((len(choices), len(training), _MOST_WORDS), np.int32)
    for table, sentences in zip(captions, choices, strict=True):
        for index, sentence in enumerate(sentences):
            table[index] = numbered(sentence)
    trained = len(rows)
    by_class = {
        name: np.array([*map(numbered, some)], np.int32) for name, some in _class_captions(catalogue).items()
    }
    vectors = SentenceEncoder.load(architecture.sentence_encoder)(list(rows))
    return Described(
        Descriptions(kind="captions", size=architecture.style_size, word_size=vectors.shape[1]),
        scratch_array((len(choices), len(training), architecture.style_size), np.float32),
        {},
        Words(vectors, trained, captions, by_class),
    )


def _class_captions(catalogue: Catalogue) -> dict[str, list[str]]:
    every = ((name, all_captions(items)) for name, items in catalogue.by_class.items())
    return {name: spread(captions, _CAPTIONS_PER_CLASS) for name, captions in every if captions}


class _TrainingCaptions:
    """The training images' captions. An image with none borrows from others of its class."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._items, self.most = items, 0
        self._captioned: dict[str, list[Item]] = {}
        for item in items:
            if captions := item.captions:
                self._captioned.setdefault(item.class_name, []).append(item)
                self.most = max(self.most, len(captions))

    def choices(self, turn: int) -> Iterator[Iterator[str]]:
        """Yields a caption for each image, and every few turns fragments too, as users type "red petals"."""
        yield self._turn(turn)
        if turn % _FRAGMENT_EVERY == 0:
            rng = random.Random(turn)
            yield (_fragment(sentence, rng) for sentence in self._turn(turn))

    def _turn(self, turn: int) -> Iterator[str]:
        """One caption for each image."""
        for index, item in enumerate(self._items):
            captioned = self._captioned[item.class_name]
            captions = item.captions or captioned[(index + turn) % len(captioned)].captions
            yield captions[turn % len(captions)]


def all_captions(items: Sequence[Item]) -> list[str]:
    """Every caption of `items`. A class's shared captions count once, or sampling could repeat one."""
    return [caption for captions in dict.fromkeys(item.captions for item in items) for caption in captions]


def spread(choices: Sequence[Choice], most: int) -> list[Choice]:
    """An evenly spaced selection, from the first to the last."""
    count = min(most, len(choices))
    return [choices[turn * len(choices) // count] for turn in range(count)]


def _fragment(sentence: str, rng: random.Random) -> str:
    words = sentence.split()
    length = min(len(words), rng.randint(*_FRAGMENT_WORDS))
    start = rng.randint(0, len(words) - length)
    return " ".join(words[start : start + length])
