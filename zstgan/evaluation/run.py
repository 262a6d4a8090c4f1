"""The one call that evaluates a model."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from zstgan.data.cache import digest
from zstgan.data.catalogue import Catalogue
from zstgan.data.layouts import read_catalogue
from zstgan.data.screening import screen
from zstgan.evaluation import exhibits
from zstgan.evaluation.classification import described_styles, score_classifiers
from zstgan.evaluation.features import Inception, Vit
from zstgan.evaluation.figures import LEFT_OUT, Unmeasured
from zstgan.evaluation.metrics import ClassificationMetrics, Metrics, TranslationMetrics, UncroppedMetrics
from zstgan.evaluation.others import score_others
from zstgan.evaluation.pairs import Trial, held_out_trial, make_trial, scored_classes
from zstgan.evaluation.parts import chosen_parts
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.report import Evaluation, check_nothing_is_lost
from zstgan.evaluation.scorer import Scorer
from zstgan.evaluation.study import make_study
from zstgan.evaluation.style_map import StyleMap, map_styles
from zstgan.evaluation.translation import score_translations
from zstgan.evaluation.uncropped import score_uncropped
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.sources import find_photos
from zstgan.runtime.translator import Translator

_JUDGED_PARTS = {"cropped", "baselines", "uncropped"}


def evaluate(
    translator: Translator,
    data: str | os.PathLike[str],
    *,
    pairs: int = 1000,
    only: str | Collection[str] | None = None,
    by: Literal["example", "description"] | None = None,
    keeps: Sequence[float] = (),
    held_out: bool = False,
    others: str | os.PathLike[str] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """The model's own record says which classes of `data` are unseen, and which pictures were held out.

    The options are those of `zstgan-cli evaluate`. Nothing is written without `out`.
    """
    manifest, parts = translator.model.manifest, chosen_parts(only, has_others=others is not None)
    architecture, redrawing = manifest.architecture, Redrawing(translator)
    rows = redrawing.rows(by, keeps)
    if parts & _JUDGED_PARTS:
        Vit.check_independent(architecture)
    if "distances" in parts:
        Inception.check_independent(architecture)
    other_photos = [] if others is None else find_photos(Path(others), reporter=reporter)
    catalogue, contents = screen(read_catalogue(Path(data)), reporter)
    trial = (
        held_out_trial(manifest, catalogue, pairs, seed)
        if held_out
        else make_trial(catalogue, scored_classes(manifest, catalogue), pairs, seed)
    )
    settings = (translator.backend.name, sorted(parts), rows, pairs, held_out, seed, other_photos)
    stamp = digest([manifest, Vit.weights, settings, *contents.items()])
    if out is not None:  # A bad one should not show only after minutes of work.
        Path(out).mkdir(parents=True, exist_ok=True)
        if not overwrite:
            check_nothing_is_lost(Path(out), stamp)

    translation, uncropped, sheets = _translate(redrawing, trial, rows, parts, reporter)
    classification: ClassificationMetrics | Unmeasured = LEFT_OUT
    style_map = None
    if "classification" in parts and held_out:
        classification = Unmeasured(
            reason="It needs the unseen classes, which a held-out evaluation leaves alone."
        )
    elif "classification" in parts:
        classification, style_map = _classify(redrawing, catalogue, trial.classes, seed, reporter)
    metrics = Metrics(
        model=translator.model.path.resolve().name,
        data=catalogue.name,
        backend=translator.backend.name,
        seed=seed,
        classes=trial.classes,
        zero_shot=not (manifest.split.compared or held_out),
        held_out=held_out,
        keeps=tuple(keeps or [architecture.keep]) if architecture.finds_subjects else (),
        stamp=stamp,
        translation=translation,
        uncropped=uncropped,
        others=LEFT_OUT if others is None else score_others(translator, Path(others), other_photos, reporter),
        classification=classification,
    )
    evaluation = Evaluation(metrics, sheets, style_map)
    if out is not None:
        evaluation.save(Path(out))
    return evaluation


def _translate(
    redrawing: Redrawing, trial: Trial, rows: Sequence[Row], parts: set[str], reporter: Reporter
) -> tuple[TranslationMetrics | Unmeasured, UncroppedMetrics | Unmeasured, list[exhibits.Sheet]]:
    cropped: TranslationMetrics | Unmeasured = LEFT_OUT
    sheets: list[exhibits.Sheet] = []
    if not parts & _JUDGED_PARTS:
        return cropped, LEFT_OUT, sheets
    scorer, drawn = Scorer(trial, reporter), rows if "cropped" in parts else []
    if drawn or "baselines" in parts:
        cropped = score_translations(
            scorer, redrawing, drawn, reporter, baselines="baselines" in parts, distances="distances" in parts
        )
        sheets += [exhibits.translation_sheet(redrawing, trial, row) for row in drawn]
        sheets += [exhibits.interpolation_sheet(redrawing, trial, row) for row in drawn[:1]]
        sheets += [exhibits.worst_sheet(redrawing, trial, row, cropped.by_class[row.name]) for row in drawn]
    if "uncropped" not in parts:
        return cropped, LEFT_OUT, sheets
    uncropped, outcomes = score_uncropped(scorer, redrawing, rows[0], reporter)
    return cropped, uncropped, [*sheets, exhibits.uncropped_sheet(rows[0], outcomes)]


def _classify(
    redrawing: Redrawing, catalogue: Catalogue, classes: tuple[str, ...], seed: int, reporter: Reporter
) -> tuple[ClassificationMetrics | Unmeasured, StyleMap | None]:
    manifest = redrawing.translator.model.manifest
    study = make_study(manifest, redrawing.styles_of, catalogue, classes, reporter)
    if isinstance(study, Unmeasured):
        return study, None
    described = described_styles(study, redrawing.translator.styles.encoders, manifest.architecture, seed)
    metrics = score_classifiers(study, described, manifest.architecture, seed, reporter)
    return metrics, map_styles(study, described, seed)
