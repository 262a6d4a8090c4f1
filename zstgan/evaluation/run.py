"""Evaluates a model: chooses the pairs, runs the parts that were asked for and writes the report."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from zstgan.data.cache import digest
from zstgan.data.catalogue import Catalogue
from zstgan.data.layouts import read_catalogue
from zstgan.data.screening import screen
from zstgan.errors import ZstganError
from zstgan.evaluation import exhibits
from zstgan.evaluation.classification import described_styles, score_classifiers
from zstgan.evaluation.comparison import compare
from zstgan.evaluation.exhibits import StyleMap, map_styles
from zstgan.evaluation.features import Inception, Vit
from zstgan.evaluation.figures import LEFT_OUT, Unmeasured
from zstgan.evaluation.metrics import ClassificationMetrics, Metrics, TranslationMetrics, UncroppedMetrics
from zstgan.evaluation.pairs import Trial, held_out_trial, make_trial, scored_classes
from zstgan.evaluation.parts import BY_DESCRIPTION, chosen_parts, chosen_ways
from zstgan.evaluation.redrawing import Redrawing, Row
from zstgan.evaluation.report import Evaluation, check_nothing_is_lost
from zstgan.evaluation.scorer import Scorer
from zstgan.evaluation.study import make_study
from zstgan.evaluation.translation import score_translations
from zstgan.evaluation.uncropped import score_others, score_uncropped
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.sources import find_photos
from zstgan.runtime.translator import Translator

_JUDGED_PARTS = {"cropped", "baselines", "uncropped"}


def evaluate(
    translator: Translator,
    data: str | os.PathLike[str],
    *,
    unseen: Sequence[str] | None = None,
    against: Translator | None = None,
    pairs: int = 1000,
    only: str | Collection[str] | None = None,
    by: str | Collection[str] | None = None,
    keeps: Sequence[float] = (),
    held_out: bool = False,
    others: str | os.PathLike[str] | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Evaluation:
    """Scores a model on `data`, with the options of `zstgan-cli evaluate`.

    Without `unseen`, the model's own unseen classes are scored. Nothing is written without `out`.
    """
    parts, ways = chosen_parts(only, has_others=others is not None), chosen_ways(by)
    if held_out and unseen is not None:
        raise ZstganError("`held_out` scores seen classes, so it takes no `unseen`.")
    translators = [translator] if against is None else [translator, against]
    manifest, rival = translator.model.manifest, None if against is None else against.model.manifest
    for each in translators:
        if parts & _JUDGED_PARTS:
            Vit.check_independent(each.model.manifest.architecture)
        if "distances" in parts:
            Inception.check_independent(each.model.manifest.architecture)
    other_photos = [] if others is None else find_photos(Path(others), reporter=reporter)
    catalogue, contents = screen(read_catalogue(Path(data)), reporter)
    trial = (
        held_out_trial(manifest, catalogue, pairs, seed, rival)
        if held_out
        else make_trial(catalogue, scored_classes(manifest, catalogue, unseen, rival), pairs, seed)
    )
    redrawings = [Redrawing(each, catalogue, seed) for each in translators]
    rows = [redrawing.rows(ways, keeps, trial) for redrawing in redrawings]
    models = [(each.model.manifest, each.backend.name) for each in translators]
    settings = (trial.classes, sorted(parts), rows, pairs, held_out, seed, other_photos)
    stamp = digest([models, Vit.weights, settings, *contents.items()])
    if out is not None:  # A bad one should not show only after minutes of work.
        Path(out).mkdir(parents=True, exist_ok=True)
        if not overwrite:
            check_nothing_is_lost(Path(out), stamp)

    photos = None if others is None else (Path(others), other_photos)
    evaluator = _Evaluator(catalogue, trial, photos, keeps, held_out, seed, stamp, reporter)
    names = _names(translators)
    evaluation = evaluator.run(names[0], redrawings[0], rows[0], parts)
    if against is not None:
        reporter.say(f"Now the same for {names[1]}.")
        theirs = evaluator.run(names[1], redrawings[1], rows[1], parts - {"baselines"}).metrics
        metrics = evaluation.metrics.model_copy(update={"against": compare(evaluation.metrics, theirs)})
        both = list(zip(names, redrawings, rows, strict=True))
        sheets = [exhibits.comparison_sheet(trial, both)] if "cropped" in parts else []
        evaluation = Evaluation(metrics, sheets + evaluation.sheets, evaluation.style_map)
    if out is not None:
        evaluation.save(Path(out))
    return evaluation


def _names(translators: Sequence[Translator]) -> list[str]:
    """The models' folder names, or their paths if the names are equal."""
    names = [each.model.path.resolve().name for each in translators]
    return names if len(set(names)) == len(names) else [each.model.name for each in translators]


@dataclass(frozen=True)
class _Evaluator:
    """Holds the pairs, the judge and the settings, which two compared models share."""

    catalogue: Catalogue
    trial: Trial
    other_photos: tuple[Path, Sequence[Path]] | None
    """Their folder and their paths."""
    keeps: Sequence[float]
    held_out: bool
    seed: int
    stamp: str
    reporter: Reporter

    @cached_property
    def _scorer(self) -> Scorer:
        return Scorer(self.trial, self.reporter)

    def run(self, name: str, redrawing: Redrawing, rows: Sequence[Row], parts: set[str]) -> Evaluation:
        translator, manifest = redrawing.translator, redrawing.translator.model.manifest
        if (
            "cropped" in parts
            and BY_DESCRIPTION in redrawing.styles
            and (why := redrawing.why_undescribed(self.trial))
        ):
            self.reporter.say(why)
        translation, sheets = self._translate(redrawing, rows, parts)
        uncropped: UncroppedMetrics | Unmeasured = LEFT_OUT
        if "uncropped" in parts:
            uncropped, outcomes = score_uncropped(self._scorer, redrawing, rows[0], self.reporter)
            sheets.append(exhibits.uncropped_sheet(rows[0], outcomes))
        classification, style_map = (
            self._classify(redrawing) if "classification" in parts else (LEFT_OUT, None)
        )
        architecture, photos = manifest.architecture, self.other_photos
        metrics = Metrics(
            model=name,
            data=self.catalogue.name,
            backend=translator.backend.name,
            seed=self.seed,
            classes=self.trial.classes,
            zero_shot=not (manifest.split.compared or self.held_out),
            held_out=self.held_out,
            keeps=tuple(self.keeps or [architecture.keep]) if architecture.finds_subjects else (),
            stamp=self.stamp,
            translation=translation,
            uncropped=uncropped,
            others=LEFT_OUT if photos is None else score_others(translator, *photos, self.reporter),
            classification=classification,
        )
        return Evaluation(metrics, sheets, style_map)

    def _translate(
        self, redrawing: Redrawing, rows: Sequence[Row], parts: set[str]
    ) -> tuple[TranslationMetrics | Unmeasured, list[exhibits.Sheet]]:
        drawn, baselines, trial = rows if "cropped" in parts else [], "baselines" in parts, self.trial
        if not (drawn or baselines):
            return LEFT_OUT, []
        metrics = score_translations(
            self._scorer, redrawing, drawn, self.reporter, baselines=baselines, distances="distances" in parts
        )
        sheets = [exhibits.translation_sheet(redrawing, trial, row) for row in drawn]
        sheets += [exhibits.interpolation_sheet(redrawing, trial, row) for row in drawn[:1]]
        sheets += [exhibits.worst_sheet(redrawing, trial, row, metrics.by_class[row.name]) for row in drawn]
        return metrics, sheets

    def _classify(self, redrawing: Redrawing) -> tuple[ClassificationMetrics | Unmeasured, StyleMap | None]:
        if self.held_out:
            reason = "It needs the unseen classes, which a held-out evaluation leaves alone."
            return Unmeasured(reason=reason), None
        translator, seed = redrawing.translator, self.seed
        study = make_study(redrawing, self.catalogue, self.trial.classes, self.reporter)
        if isinstance(study, Unmeasured):
            return study, None
        architecture = translator.model.manifest.architecture
        described = described_styles(study, translator.backend, architecture, seed)
        metrics = score_classifiers(study, described, architecture, seed, self.reporter)
        return metrics, map_styles(study, described, seed)
