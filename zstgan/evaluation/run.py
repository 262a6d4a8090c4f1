"""The one call that evaluates a model."""

import os
from pathlib import Path
from typing import Literal

from zstgan.data.catalogue import Catalogue
from zstgan.data.layouts import read_catalogue
from zstgan.data.screening import screen
from zstgan.evaluation import exhibits
from zstgan.evaluation.classification import described_styles, score_classifiers
from zstgan.evaluation.figures import Unmeasured
from zstgan.evaluation.metrics import ClassificationMetrics, Metrics, TranslationMetrics
from zstgan.evaluation.pairs import Trial, make_trial, scored_classes
from zstgan.evaluation.redrawing import Redrawing
from zstgan.evaluation.report import Evaluation
from zstgan.evaluation.study import make_study
from zstgan.evaluation.style_map import StyleMap, map_styles
from zstgan.evaluation.translation import score_translations
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.translator import Translator

_LEFT_OUT = Unmeasured(reason="It was not asked for.")


def evaluate(
    translator: Translator,
    data: str | os.PathLike[str],
    *,
    pairs: int = 1000,
    only: Literal["translation", "classification"] | None = None,
    seed: int = 0,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """The model's own record says which classes of `data` are unseen, and which pictures were held out."""
    manifest = translator.model.manifest
    catalogue, _ = screen(read_catalogue(Path(data)), reporter)
    classes = scored_classes(manifest, catalogue)
    translation, sheets = (
        (_LEFT_OUT, [])
        if only == "classification"
        else _translate(Redrawing(translator), make_trial(catalogue, classes, pairs, seed), reporter)
    )
    classification, style_map = (
        (_LEFT_OUT, None)
        if only == "translation"
        else _classify(translator, catalogue, classes, seed, reporter)
    )
    metrics = Metrics(
        model=translator.model.path.resolve().name,
        data=catalogue.name,
        backend=translator.backend.name,
        seed=seed,
        classes=classes,
        zero_shot=not manifest.split.compared,
        translation=translation,
        classification=classification,
    )
    return Evaluation(metrics, sheets, style_map)


def _translate(
    redrawing: Redrawing, trial: Trial, reporter: Reporter
) -> tuple[TranslationMetrics, list[exhibits.Sheet]]:
    metrics = score_translations(redrawing, trial, reporter)
    return metrics, [
        *(exhibits.translation_sheet(redrawing, trial, row) for row in redrawing.styles),
        exhibits.interpolation_sheet(redrawing, trial),
        *(exhibits.worst_sheet(redrawing, trial, row, scores) for row, scores in metrics.by_class.items()),
    ]


def _classify(
    translator: Translator, catalogue: Catalogue, classes: tuple[str, ...], seed: int, reporter: Reporter
) -> tuple[ClassificationMetrics | Unmeasured, StyleMap | None]:
    manifest, encoders = translator.model.manifest, translator.styles.encoders
    study = make_study(manifest, encoders, catalogue, classes, reporter)
    if isinstance(study, Unmeasured):
        return study, None
    described = described_styles(study, encoders, manifest.architecture, seed)
    metrics = score_classifiers(study, described, manifest.architecture, seed, reporter)
    return metrics, map_styles(study, described, seed)
