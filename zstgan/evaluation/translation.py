"""Scores translations between classes that the model never trained on."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.config import Record
from zstgan.data.catalogue import Item
from zstgan.data.layouts import read_catalogue
from zstgan.data.screening import screen
from zstgan.data.squares import read_square
from zstgan.evaluation.layout import layout_kept
from zstgan.evaluation.pairs import make_trial
from zstgan.model.style import Style
from zstgan.pictures import Pixels
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.translator import Translator


class Scores(Record):
    top1: float
    top5: float
    layout_kept: float


class Evaluation(Record):
    classes: int
    pairs: int
    rows: dict[str, Scores]
    """By example and by description, after two baselines: the source unchanged and the target copied."""


def evaluate(
    translator: Translator,
    data: str | os.PathLike[str],
    *,
    pairs: int = 1000,
    seed: int = 0,
    reporter: Reporter = SILENT,
) -> Evaluation:
    from zstgan.evaluation.judge import Judge  # Slow to import.

    manifest = translator.model.manifest
    unseen = [name for name in manifest.split.unseen if name not in manifest.trained_classes]
    catalogue, _ = screen(read_catalogue(Path(data)))
    trial = make_trial(catalogue, unseen, pairs, seed)
    square = cache(lambda item: read_square(item, manifest.architecture.size))

    def squares(items: Sequence[Item]) -> Pixels:
        return np.stack([square(item) for item in items])

    source_items, targets = zip(*trial.pairs, strict=True)
    sources, wanted = squares(source_items), [target.class_name for target in targets]
    judge = Judge(squares(trial.for_judge), [item.class_name for item in trial.for_judge])

    def score(results: Pixels) -> Scores:
        ranks = judge.ranks(results, wanted)
        return Scores(
            top1=_mean(ranks <= 1), top5=_mean(ranks <= 5), layout_kept=_mean(layout_kept(sources, results))
        )

    def translated(task: str, style_of: Callable[[Item], Style]) -> Pixels:
        results, style_of = [], cache(style_of)
        for source, target in zip(sources, targets, strict=True):
            results.append(translator.backend.redraw(source[None], style_of(target).vector[None])[0, 0])
            reporter.progress(task, len(results) / pairs)
        return np.stack(results)

    def by_example(target: Item) -> Style:
        return translator.style(like=Image.fromarray(square(target)))

    def by_description(target: Item) -> Style:
        if manifest.descriptions and manifest.descriptions.kind == "captions" and target.captions:
            return translator.style(text=max(target.captions, key=len))
        return translator.style(name=target.class_name)

    rows = {"source unchanged": score(sources), "target copied": score(squares(targets))}
    rows["by example"] = score(translated("Translating by example", by_example))
    if manifest.descriptions is not None:
        rows["by description"] = score(translated("Translating by description", by_description))
    return Evaluation(classes=len(set(wanted)), pairs=pairs, rows=rows)


def _mean(values: NDArray[np.generic]) -> float:
    return round(float(values.astype(np.float64).mean()), 4)
