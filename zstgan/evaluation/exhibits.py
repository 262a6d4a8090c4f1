"""The pictures of a report. Seeds and scores choose them, never their looks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from zstgan.data.catalogue import Item
from zstgan.data.descriptions import spread
from zstgan.evaluation.metrics import ClassScore
from zstgan.evaluation.pairs import Trial
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.uncropped import Outcome
from zstgan.io.pictures import Pixels

_TARGETS = 8
_SOURCES = 5
_INTERPOLATIONS = 4
_FRAMES = 7
_WORST_CLASSES = 5
_FAILURES_SHOWN = 2
_FRAME_SIDE = 380


class Tile(NamedTuple):
    pixels: Pixels | None = None
    label: str = ""
    is_real: bool = False


@dataclass(frozen=True)
class Sheet:
    title: str
    explanation: str
    rows: list[list[Tile]]
    tile_width: int = 128


def translation_sheet(redrawing: Redrawing, trial: Trial, row: Row) -> Sheet:
    targets = spread(list({x.class_name: x for _, x in reversed(trial.pairs)}.values()), _TARGETS)
    described = row.way == "by description"
    top = [_real(redrawing, x, redrawing.caption(x) if described else None) for x in targets]
    rows = [[Tile(), *top]]
    for source, _ in trial.pairs[:_SOURCES]:
        results = [Tile(redrawing.draw(row, source, x)) for x in targets]
        rows.append([_real(redrawing, source), *results])
    seen = "" if row.way == "by example" else " The model is not shown the pictures on top."
    return Sheet(f"Translations {row.name}", f"Sources down the left, targets along the top.{seen}", rows)


def interpolation_sheet(redrawing: Redrawing, trial: Trial, row: Row) -> Sheet:
    style_of, between = redrawing.styles[row.way], redrawing.translator.styles.between
    rows = []
    for (source, first), (_, last) in zip(
        trial.pairs[: 2 * _INTERPOLATIONS : 2], trial.pairs[1::2], strict=False
    ):
        styles = [between(style_of(first), style_of(last), share) for share in np.linspace(0, 1, _FRAMES)]
        frames = [Tile(redrawing.in_style(source, style, row.keep)) for style in styles]
        rows.append([_real(redrawing, first), *frames, _real(redrawing, last)])
    return Sheet(
        "Interpolations", "One source in each row, from the left target's style to the right one's.", rows
    )


def worst_sheet(redrawing: Redrawing, trial: Trial, row: Row, scores: dict[str, ClassScore]) -> Sheet:
    rows = []
    for name in sorted(scores, key=lambda name: scores[name].top1)[:_WORST_CLASSES]:
        score = scores[name]
        verdict = f"{name}: {score.top1:.0%} of {score.pairs} pairs"
        mistake = f"; most often mistaken for {score.mistaken_for}" if score.mistaken_for else ""
        pairs = [pair for pair in trial.pairs if pair[1].class_name == name][:_FAILURES_SHOWN]
        rows.append([Tile(label=verdict + mistake), *_examples(redrawing, row, pairs)])
    return Sheet(f"Worst classes {row.name}", "The first pairs of each: source, target, result.", rows)


def uncropped_sheet(row: Row, outcomes: Sequence[Outcome]) -> Sheet:
    def reduced(picture: Image.Image) -> Pixels:
        return np.asarray(ImageOps.contain(picture, (_FRAME_SIDE, _FRAME_SIDE)))

    rows = [
        [
            *(Tile(reduced(item.frame().picture), item.class_name, is_real=True) for item in pair),
            Tile(label="No subject was found.") if result is None else Tile(reduced(result)),
        ]
        for pair, result in outcomes
    ]
    return Sheet(f"Uncropped {row.name}", "The first pairs: source, target, result.", rows, _FRAME_SIDE)


def _examples(redrawing: Redrawing, row: Row, pairs: Sequence[tuple[Item, Item]]) -> list[Tile]:
    tiles = []
    for source, target in pairs:
        result = redrawing.draw(row, source, target)
        tiles += [_real(redrawing, source, ""), _real(redrawing, target, ""), Tile(result)]
    return tiles


def _real(redrawing: Redrawing, item: Item, label: str | None = None) -> Tile:
    return Tile(redrawing.square(item), item.class_name if label is None else label, is_real=True)
