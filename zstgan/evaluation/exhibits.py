"""A report's sample sheets and t-SNE plots. Examples are chosen by seed and score, never by eye."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from sklearn.manifold import TSNE

from zstgan.data.catalogue import Item
from zstgan.data.descriptions import spread
from zstgan.evaluation.classifiers import Synthesiser
from zstgan.evaluation.metrics import ClassScore
from zstgan.evaluation.pairs import Trial
from zstgan.evaluation.parts import BY_EXAMPLE
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.study import Study
from zstgan.evaluation.uncropped import Outcome
from zstgan.io.images import Pixels

_TARGETS = 8
_SOURCES = 5
_INTERPOLATIONS = 4
_FRAMES = 7
_WORST_CLASSES = 5
_FAILURES_SHOWN = 2
_FRAME_SIDE = 380
_MOST_CLASSES = 20
_STYLES_PER_CLASS = 30
_PERPLEXITY = 30

Points = list[list[float]]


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
    top = [_target(redrawing, row, x) for x in targets]
    rows = [[Tile(), *top]]
    for source, _ in trial.pairs[:_SOURCES]:
        results = [Tile(redrawing.draw(row, source, x)) for x in targets]
        rows.append([_real(redrawing, source, "source"), *results])
    seen = "" if row.way == BY_EXAMPLE else " The model is not shown the images on top."
    return Sheet(f"Translations {row.name}", f"Sources down the left, targets along the top.{seen}", rows)


def comparison_sheet(trial: Trial, models: Sequence[tuple[str, Redrawing, Sequence[Row]]]) -> Sheet:
    """Each of `models` is a name, the model and its rows. Rows of one name lie together."""
    pairs, (_, first, _) = trial.pairs[: _TARGETS - 1], models[0]
    rows = [
        [Tile(), *(_real(first, pair[side], role) for pair in pairs)]
        for side, role in enumerate(("source", "target"))
    ]
    drawn = [(row, name, redrawing) for name, redrawing, own in models for row in own]
    for row, name, redrawing in sorted(drawn, key=lambda each: (each[0].way != BY_EXAMPLE, each[0].name)):
        rows.append([Tile(label=f"{name}, {row.name}"), *(Tile(redrawing.draw(row, *x)) for x in pairs)])
    return Sheet("Side by side", "The first pairs, one in each column.", rows)


def interpolation_sheet(redrawing: Redrawing, trial: Trial, row: Row) -> Sheet:
    style_of, between = redrawing.styles[row.way], redrawing.between
    rows = []
    for (source, first), (_, last) in zip(
        trial.pairs[: 2 * _INTERPOLATIONS : 2], trial.pairs[1::2], strict=False
    ):
        styles = {x: between(style_of(first), style_of(last), x) for x in np.linspace(0, 1, _FRAMES)}
        frames = [
            Tile(redrawing.in_style(source, style, row.keep), f"{x:.0%}") for x, style in styles.items()
        ]
        rows.append([_real(redrawing, first, "from"), *frames, _real(redrawing, last, "to")])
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
    return Sheet(f"Worst classes {row.name}", "The first pairs of each.", rows)


def uncropped_sheet(row: Row, outcomes: Sequence[Outcome]) -> Sheet:
    def reduced(image: Image.Image) -> Pixels:
        return np.asarray(ImageOps.contain(image, (_FRAME_SIDE, _FRAME_SIDE)))

    rows = [
        [
            *(
                Tile(reduced(item.frame().image), f"{role}: {item.class_name}", is_real=True)
                for role, item in zip(("source", "target"), pair, strict=True)
            ),
            Tile(label="No subject was found.") if result is None else Tile(reduced(result), "result"),
        ]
        for pair, result in outcomes
    ]
    return Sheet(f"Uncropped {row.name}", "The first pairs.", rows, _FRAME_SIDE)


def _examples(redrawing: Redrawing, row: Row, pairs: Sequence[tuple[Item, Item]]) -> list[Tile]:
    tiles = []
    for source, target in pairs:
        result = redrawing.draw(row, source, target)
        tiles += [
            _real(redrawing, source, "source"),
            _real(redrawing, target, "target"),
            Tile(result, "result"),
        ]
    return tiles


def _target(redrawing: Redrawing, row: Row, item: Item) -> Tile:
    tile, caption = _real(redrawing, item, "target"), row.way != BY_EXAMPLE and redrawing.caption(item)
    return tile._replace(label=f'{tile.label}, "{caption}"') if caption else tile


def _real(redrawing: Redrawing, item: Item, role: str) -> Tile:
    return Tile(redrawing.crop(item), f"{role}: {item.class_name}", is_real=True)


@dataclass(frozen=True)
class StyleMap:
    """The t-SNE points of each class, with x and y from 0 to 1."""

    shown: dict[str, Points]
    described: dict[str, Points]


def map_styles(study: Study, described: Synthesiser, seed: int) -> StyleMap:
    """One t-SNE of E_v's and E_a's styles together, so that the two plots share their axes."""
    labels = study.unseen_labels[:_MOST_CLASSES]
    groups = [study.unseen.styles[study.unseen.labels == label][:_STYLES_PER_CLASS] for label in labels]
    groups += [described(label, len(group)) for label, group in zip(labels, groups, strict=True)]
    styles = np.concatenate(groups)
    points = TSNE(perplexity=min(_PERPLEXITY, len(styles) / 4), random_state=seed % 2**32).fit_transform(
        styles
    )
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    parts = [part.tolist() for part in np.split(points, np.cumsum([len(group) for group in groups[:-1]]))]
    names = [study.classes[label] for label in labels]
    return StyleMap(
        *(dict(zip(names, half, strict=True)) for half in (parts[: len(names)], parts[len(names) :]))
    )
