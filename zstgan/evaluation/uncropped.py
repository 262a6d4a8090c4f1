"""Scores what a user gets: full frames, with no box, through `Translator.translate`."""

import math
import warnings
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from zstgan.data.catalogue import Box, Frame, Item
from zstgan.errors import NoSubject, NoSubjectWarning
from zstgan.evaluation.features import JUDGED_SIZE
from zstgan.evaluation.figures import Figure, Unmeasured, mean_of, share_of
from zstgan.evaluation.metrics import UncroppedMetrics, UncroppedScores
from zstgan.evaluation.parts import BY_EXAMPLE
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.scorer import Scorer
from zstgan.io.images import Pixels, centre_crop
from zstgan.model.style import Style
from zstgan.reporting import Reporter

_WIDENING = 0.1
_UNNOTICED_LEVELS = 12
_OUTCOMES_SHOWN = 8


class Outcome(NamedTuple):
    pair: tuple[Item, Item]
    result: Image.Image | None
    """None if the source or the example has no subject."""


def score_uncropped(
    scorer: Scorer, redrawing: Redrawing, row: Row, reporter: Reporter
) -> tuple[UncroppedMetrics, list[Outcome]]:
    """Also gives the first few results."""
    user, pairs = _User(redrawing, row), scorer.trial.pairs
    results, redrawn, shown = scorer.sources.copy(), [], []
    changes = np.full(len(pairs), np.nan)
    has_boxes = False
    for index, (source, target) in enumerate(pairs):
        frame = source.frame()
        result = user.translate(source, frame.image, target)
        redrawn.append(result is not None)
        has_boxes |= frame.box is not None
        if result is not None:
            results[index] = centre_crop(Frame(result, frame.box).cropped(), JUDGED_SIZE)
            share = frame.box and changed_outside(np.asarray(frame.image), np.asarray(result), frame.box)
            if share is not None:
                changes[index] = share
        if index < _OUTCOMES_SHOWN:
            shown.append(Outcome((source, target), result))
        reporter.progress("Drawing on full frames", (index + 1) / len(pairs))

    outside = mean_of(changes, scorer.source_names)
    scores = UncroppedScores(
        **dict(scorer.score("full frames", results, scorer.target_names, redrawn)[0]),
        changed_outside=outside if has_boxes else Unmeasured(reason="The data set has no boxes."),
        found=user.share_found(),
    )
    return UncroppedMetrics(**dict(scorer.metrics), rows={row.name: scores}), shown


def changed_outside(photo: Pixels, result: Pixels, box: Box) -> float | None:
    """The share of the pixels outside the widened box that changed. None if there is no outside."""
    x, y, width, height = box
    reach = _WIDENING * max(width, height)

    def widened(start: float, length: float) -> slice:
        return slice(max(0, math.floor(start - reach)), max(0, math.ceil(start + length + reach)))

    outside = np.ones(photo.shape[:2], bool)
    outside[widened(y, height), widened(x, width)] = False
    red, green, blue = np.moveaxis(np.abs(result.astype(np.int16) - photo) > _UNNOTICED_LEVELS, 2, 0)
    return float((red | green | blue)[outside].mean()) if outside.any() else None


class _User:
    """Calls the translator as the manual says, and notes in which photos it found a subject."""

    def __init__(self, redrawing: Redrawing, row: Row) -> None:
        self._redrawing, self._translator, self._row = redrawing, redrawing.translator, row
        self._found: dict[str, bool] = {}
        self._style = cache(self._make_style)

    def translate(self, source: Item, photo: Image.Image, target: Item) -> Image.Image | None:
        if (style := self._style(target)) is None:
            return None
        with warnings.catch_warnings(action="error", category=NoSubjectWarning):
            try:
                [result] = self._translator.translate([photo], style, keep=self._row.keep)
            except NoSubjectWarning:
                self._found[source.name] = False
                return None
        self._found[source.name] = True
        return result

    def share_found(self) -> Figure:
        if not self._translator.finds_subjects:
            return Unmeasured(reason="The model looks for no subject: it redraws every frame.")
        return share_of(list(self._found.values()), list(self._found))

    def _make_style(self, target: Item) -> Style | None:
        if self._row.way != BY_EXAMPLE:
            vector = self._redrawing.styles[self._row.way](target)
            return Style(vector, self._translator.model.manifest.style_space, target.class_name)
        try:
            style = self._translator.style(like=target.frame().image)
        except NoSubject:
            style = None
        self._found[target.name] = style is not None
        return style
