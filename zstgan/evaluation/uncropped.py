"""Scores a model on uncropped photos, as users give them, and on photos of other things."""

import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from zstgan.data.catalogue import Box, Frame, Item
from zstgan.errors import NoSubject, NoSubjectWarning, ZstganError
from zstgan.evaluation.features import JUDGED_SIZE
from zstgan.evaluation.figures import Unmeasured, mean_of, share_of
from zstgan.evaluation.metrics import OtherPhotos, UncroppedMetrics, UncroppedScores
from zstgan.evaluation.parts import BY_EXAMPLE
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.scorer import Scorer
from zstgan.io.images import Pixels, centre_crop, read_image
from zstgan.model.style import Style
from zstgan.reporting import Reporter
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator

_WIDENING = 0.1
_UNNOTICED_LEVELS = 12
_OUTCOMES_SHOWN = 8
_NO_SEGMENTER = Unmeasured(reason="The model looks for no subject: it redraws every frame.")


class Outcome(NamedTuple):
    pair: tuple[Item, Item]
    result: Image.Image | None
    """None if the source or the example has no subject."""


def score_uncropped(
    scorer: Scorer, redrawing: Redrawing, row: Row, reporter: Reporter
) -> tuple[UncroppedMetrics, list[Outcome]]:
    """Translates the pairs as full frames. Returns the scores and the first few results."""
    translator, pairs, found = redrawing.translator, scorer.trial.pairs, dict[str, bool]()

    @cache
    def style_of(target: Item) -> Style | None:
        if row.way != BY_EXAMPLE:
            return Style(redrawing.styles[row.way](target), translator.model.manifest.style_space, "")
        style = None
        with suppress(NoSubject):
            style = translator.style(like=target.frame().image)
        found[target.name] = style is not None
        return style

    results, redrawn, shown = scorer.sources.copy(), [], []
    changes = np.full(len(pairs), np.nan)
    has_boxes = False
    for index, (source, target) in enumerate(pairs):
        frame, result = source.frame(), None
        if (style := style_of(target)) is not None:
            with (
                suppress(NoSubjectWarning),
                warnings.catch_warnings(action="error", category=NoSubjectWarning),
            ):
                [result] = translator.translate([frame.image], style, keep=row.keep)
            found[source.name] = result is not None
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
        found=share_of(list(found.values()), list(found)) if translator.finds_subjects else _NO_SEGMENTER,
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


def score_others(
    translator: Translator, folder: Path, paths: Sequence[Path], reporter: Reporter
) -> OtherPhotos:
    """Counts the photos that would be redrawn. `paths` lie in `folder`."""
    translator.check(Settings())  # A segmenter that cannot load must not pass for a bad photo.
    redrawn = {}
    for done, path in enumerate(paths, 1):
        try:
            photo = read_image(path)
            redrawn[path] = translator.would_redraw(photo)
        except ZstganError as error:
            reporter.say(f"Skipped {path.name}. {error}")
        reporter.progress("Looking at other photos", done / len(paths))
    # A name may hold bytes that are no text, which JSON cannot.
    names = [str(path.relative_to(folder)).encode(errors="replace").decode() for path in redrawn]
    return OtherPhotos(
        photos=len(redrawn),
        redrawn=share_of(list(redrawn.values()), names),
        redrawn_photos=tuple(
            name for name, is_redrawn in zip(names, redrawn.values(), strict=True) if is_redrawn
        ),
    )
