"""Learns a model's vocabulary from the captions of its training images."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from zstgan.config import Architecture
from zstgan.data.catalogue import Item
from zstgan.data.descriptions import spread
from zstgan.model.vocabulary import Vocabulary, basic_colour, colour_names, is_noun
from zstgan.native import core
from zstgan.runtime.backends.backend import Floats

_MOST_IMAGES = 20_000
_LEAST_IMAGES = 3
"""A rarer word has taught E_a nothing, and may be private."""
_COMMON_SHARE = 0.005
_COLOURED_SHARE = 0.15
_WHOLE_FROM = 0.87
_PLACE_FROM_DEVIATIONS = 3.8
_EXAMPLE_WORDS = range(4, 11)

Table = NDArray[np.float64]
Caption = tuple[str, ...]


def learn_vocabulary(
    training: Sequence[Item], architecture: Architecture, class_styles: Mapping[str, Floats]
) -> Vocabulary:
    items = spread(training, _MOST_IMAGES)
    said = [[tuple(core.split_words(caption)) for caption in item.captions] for item in items]
    written = Counter(words for captions in said for words in captions)
    images = Counter(word for captions in said for word in set().union(*captions) - {core.PAUSE})
    names = _class_names_said(items, said, images)
    known = sorted(
        (word for word in images.keys() - names if images[word] >= _LEAST_IMAGES),
        key=lambda word: (-images[word], word),
    )
    common = [word for word in known if images[word] >= _COMMON_SHARE * len(items)]

    nouns = set(filter(is_noun, common))
    first_nouns = Counter(next(filter(nouns.__contains__, words), "") for words in written.elements())
    subject = max(first_nouns, key=first_nouns.__getitem__, default="")
    subject = subject if 2 * images[subject] > len(items) else ""

    classes = list(dict.fromkeys(item.class_name for item in items))
    colours = _colours_said(nouns, classes, items, said)
    overall = _shares(sum(colours.values(), np.zeros((len(classes), len(core.BASIC_COLOURS)))))
    main = _shares(colours[subject]) if subject in colours else overall
    # A part is what captions often give a colour to. "Oval" only now and then follows one.
    uses = Counter(chain.from_iterable(written.elements()))
    coloured = {word for word, counts in colours.items() if counts.sum() >= _COLOURED_SHARE * uses[word]}
    parts = [word for word in common if word in coloured and word not in colour_names()]
    whole = [word for word in common if word == subject or (word in parts and _is_whole(colours[word], main))]

    places = {}
    if architecture.part_values:
        shown = _part_colours(np.stack([class_styles[name] for name in classes]), architecture)
        places = {word: _place(colours[word], overall, shown) for word in parts if word not in whole}
    vocabulary = Vocabulary(
        subject=subject,
        example="",
        common=tuple(common),
        rare=tuple(known[len(common) :]),
        whole=tuple(whole),
        places={word: place for word, place in places.items() if place},
    )
    return vocabulary.model_copy(update={"example": _example(written, vocabulary)})


def _class_names_said(items: Sequence[Item], said: list[list[Caption]], images: Counter[str]) -> set[str]:
    """Last words of names that captions use mostly for that class. As unknown words, they will name it."""
    last_word = {name: core.split_words(name)[-1:] for name in {item.class_name for item in items}}
    own = Counter(
        (item.class_name, word)
        for item, captions in zip(items, said, strict=True)
        for word in last_word[item.class_name]
        if is_noun(word) and any(word in words for words in captions)
    )
    endings = Counter(chain.from_iterable(last_word.values()))
    return {word for (_, word), count in own.items() if 2 * count > images[word] and endings[word] == 1}


def _colours_said(
    nouns: set[str], classes: list[str], items: Sequence[Item], said: list[list[Caption]]
) -> dict[str, Table]:
    """How often each basic colour comes before a noun: [classes, basic colours]."""
    counts = defaultdict[str, Table](lambda: np.zeros((len(classes), len(core.BASIC_COLOURS))))
    rows = {name: row for row, name in enumerate(classes)}
    for item, captions in zip(items, said, strict=True):
        for before, word, after in chain.from_iterable(map(_triples, captions)):
            if (
                word in nouns
                and after not in ("shaped", "like")
                and (colour := basic_colour(before)) is not None
            ):
                counts[word][rows[item.class_name], colour] += 1
    return dict(counts)


def _triples(words: Caption) -> Iterator[tuple[str, str, str]]:
    """A word's successor tells that "purple fan shaped petals" speaks of no fan."""
    return zip(words, words[1:], (*words[2:], ""), strict=False)


def _part_colours(styles: Floats, architecture: Architecture) -> Table:
    """[styles, parts, 3]."""
    table = styles[:, -architecture.part_values :].reshape(len(styles), architecture.parts, -1)
    return table[..., :3].astype(np.float64)


def _shares(counts: Table) -> Table:
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9))


def _is_whole(counts: Table, main: Table) -> bool:
    """Whether, class by class, the colours said of a word are those said of the subject."""
    return bool((counts * main).sum() >= _WHOLE_FROM * (counts.sum(axis=1) @ (main * main).sum(axis=1)))


def _place(counts: Table, overall: Table, parts: Table) -> tuple[float, ...]:
    """A word names the parts that, from class to class, stand out in the colour that is said of it.

    `counts` and `overall` are [classes, basic colours], and `parts` is [classes, parts, 3].
    """
    mean = parts.mean(axis=1)
    palette = np.linalg.solve(overall.T @ overall + 0.01 * np.eye(overall.shape[1]), overall.T @ mean)
    # A class's mean colour is taken out of both, or every dark beak would seem to name the dark wings.
    basis = np.column_stack([mean, np.ones(len(mean))])
    inverse = np.linalg.pinv(basis)

    def without_mean(values: Table) -> Table:
        return np.asarray(values - basis @ (inverse @ values))

    usual = _shares(counts.sum(axis=0, keepdims=True))  # It stands in where a class says little.
    said = without_mean(_shares(counts + 2 * usual) @ palette)
    shown = without_mean(parts.reshape(len(parts), -1)).reshape(parts.shape)
    lengths = np.linalg.norm(said) * np.linalg.norm(shown, axis=(0, 2))
    correlations = np.einsum("ac,apc->p", said, shown) / (lengths + 1e-9)
    freedom = 3 * max(len(mean) - basis.shape[1], 0)
    if correlations.max() * freedom**0.5 < _PLACE_FROM_DEVIATIONS:
        return ()
    return tuple(np.clip(2 * correlations / correlations.max() - 0.4, 0, 1).round(2).tolist())


def _example(captions: Counter[Caption], vocabulary: Vocabulary) -> str:
    """The most written short caption of common words that is followed in full."""
    native, usable = core.Vocabulary(vocabulary.model_dump()), {*vocabulary.common, core.PAUSE}
    reader = core.Reader([], native, {}, takes_sentences=True, has_parts=bool(vocabulary.places))
    followed_in_part = ""
    for words in sorted(captions, key=lambda words: (len(words) not in _EXAMPLE_WORDS, -captions[words])):
        if usable.issuperset(words):
            with suppress(ValueError):
                caption = " ".join(word for word in words if word != core.PAUSE)
                if reader.read(caption).is_exact:
                    return caption
                followed_in_part = followed_in_part or caption
    return followed_in_part
