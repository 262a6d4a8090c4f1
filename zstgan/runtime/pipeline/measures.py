"""Measures a labelled result, so that the worse ones can be left out of a training set."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from zstgan.errors import ZstganError, explained
from zstgan.model.style import Style
from zstgan.native import usable_cores
from zstgan.runtime.pipeline.plan import Output
from zstgan.runtime.scene import Photo, find_crops
from zstgan.runtime.settings import Box, Settings
from zstgan.runtime.translator import Translator

_UNNOTICED_LEVELS = 12
_LEAST_CHANGED_SHARE = 0.002
_COMPARED_SIDE = 1024


class Measures(NamedTuple):
    """Of a result's largest subject. A model with no segmenter gives only a score."""

    box: Box | None = None
    confidence: float | None = None
    score: float | None = None
    """The cosine between the target's style and the one that E_v reads from the result."""


def measure(
    translator: Translator, result: Photo, target: Style, settings: Settings, threads: int
) -> Measures:
    """Segments the result, whose outline may have grown. With no subject there, the score is 0."""
    crops = None
    with suppress(ZstganError):  # The points of `at` may miss the redrawn subject.
        crops = find_crops(translator.core, result.pixels, result.name, settings, threads)
    if not crops:
        return Measures(None, 0, 0)
    score = None
    with suppress(ZstganError), explained():  # A model of format 1 runs E_v only with torch.
        shown = translator.core.style_of(crops).vector
        score = float(shown @ target.vector / (np.linalg.norm(shown) * np.linalg.norm(target.vector) + 1e-12))
    box, confidence = crops.subjects[0] if crops.subjects else (None, None)
    return Measures(box, confidence, score)


def measure_file(
    translator: Translator, output: Output, settings: Settings, threads: int | None = None
) -> Measures:
    """From the file, which is what gets trained on. Only a recorded result is measured."""
    if not output.spec.is_recorded or output.spec.typical is None:
        return Measures()
    return measure(
        translator, Photo.read(output.path), output.spec.typical, settings, threads or usable_cores()
    )


def hardly_changed(photo: Photo, result: Photo) -> bool:
    step = max(max(photo.size) // _COMPARED_SIDE, 1)
    change = np.abs(photo.pixels[::step, ::step].astype(np.int16) - result.pixels[::step, ::step]).max(axis=2)
    return bool((change > _UNNOTICED_LEVELS).mean() < _LEAST_CHANGED_SHARE)
