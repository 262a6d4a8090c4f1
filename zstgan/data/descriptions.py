"""The description vectors that E_a learns from."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from zstgan.config import Pretrained
from zstgan.data.catalogue import Catalogue, Item
from zstgan.errors import ZstganError
from zstgan.files import cache_folder, fingerprint, replacing
from zstgan.model.manifest import DescriptionKind, Descriptions
from zstgan.reporting import SILENT, Reporter
from zstgan.tables import AttributeTable
from zstgan.text import SentenceEncoder

_CAPTIONS_PER_CLASS = 16
_FRAGMENT_EVERY = 3
_FRAGMENT_WORDS = (2, 6)

Vectors = NDArray[np.float32]


@dataclass(frozen=True)
class Described:
    record: Descriptions
    vectors: Vectors
    """[choices, pictures, size]: one or more for each training picture."""
    by_class: dict[str, Vectors]
    """A few for each class that has any. These give the stored styles and never reach training."""


def choose_kind(catalogue: Catalogue, training: Sequence[Item], wanted: str | None) -> DescriptionKind | None:
    available: list[DescriptionKind] = []
    if any(item.captions for item in training):
        available.append("captions")
    if catalogue.attributes is not None:
        available.append("attributes")
    if wanted == "none":
        return None
    if wanted is not None and wanted not in available:
        raise ZstganError(
            f"{catalogue.name} has no {wanted}. Choose from: {', '.join([*available, 'none'])}."
        )
    return next((kind for kind in available if wanted in (None, kind)), None)


def describe_by_attributes(table: AttributeTable, training: Sequence[Item]) -> Described:
    if missing := sorted({item.class_name for item in training} - table.rows.keys()):
        raise ZstganError(f"The attribute table has no row for the class '{missing[0]}'.")
    return Described(
        Descriptions(kind="attributes", size=len(table.names), names=table.names),
        np.stack([table.rows[item.class_name] for item in training])[None],
        {name: row[None] for name, row in table.rows.items()},
    )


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
    encode = SentenceEncoder.load(model)
    captions = _own_or_classmates_captions(training)
    rounds: list[Vectors] = []
    count = min(per_picture, max(map(len, captions)))
    for turn in range(count):
        sentences = [choices[turn % len(choices)] for choices in captions]
        rounds.append(_cached(encode, model, sentences))
        if turn % _FRAGMENT_EVERY == 0:
            # People type "red petals", and the encoder puts that far from any full caption.
            chance = random.Random(turn)
            rounds.append(_cached(encode, model, [_fragment(sentence, chance) for sentence in sentences]))
        reporter.progress("Encoding captions", (turn + 1) / count)
        if out_of_time():
            break

    by_class = {}
    for name, items in catalogue.by_class.items():
        if sentences := [caption for item in items for caption in item.captions]:
            step = max(1, len(sentences) // _CAPTIONS_PER_CLASS)
            by_class[name] = encode(sentences[::step][:_CAPTIONS_PER_CLASS])
    return Described(Descriptions(kind="captions", size=rounds[0].shape[1]), np.stack(rounds), by_class)


def _own_or_classmates_captions(items: Sequence[Item]) -> list[Sequence[str]]:
    of_class: dict[str, list[str]] = {item.class_name: [] for item in items}
    for item in items:
        of_class[item.class_name].extend(item.captions)
    if silent := [name for name, captions in of_class.items() if not captions]:
        raise ZstganError(f"The class '{silent[0]}' has no captions. Add some, or pass --descriptions none.")
    return [item.captions or of_class[item.class_name] for item in items]


def _fragment(sentence: str, chance: random.Random) -> str:
    words = sentence.split()
    length = min(len(words), chance.randint(*_FRAGMENT_WORDS))
    start = chance.randint(0, len(words) - length)
    return " ".join(words[start : start + length])


def _cached(encode: SentenceEncoder, model: Pretrained, sentences: list[str]) -> Vectors:
    path = cache_folder() / "captions" / f"{fingerprint(model.source, model.revision, sentences)}.npy"
    if not path.exists():
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.save(file, encode(sentences))
    vectors: Vectors = np.load(path)
    return vectors
