"""Scores translations between classes that the model never trained on."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from zstgan.evaluation.distances import frechet_distance, kernel_distance
from zstgan.evaluation.features import Dinov2, Inception
from zstgan.evaluation.figures import Figure, Unmeasured, jackknife, mean_of, share_of
from zstgan.evaluation.judge import Judge
from zstgan.evaluation.layout import layout_kept
from zstgan.evaluation.metrics import ClassScore, TranslationMetrics, TranslationScores
from zstgan.evaluation.pairs import Trial
from zstgan.evaluation.redrawing import Redraw, Redrawing
from zstgan.pictures import Pixels
from zstgan.reporting import Reporter

_LEAST_FOR_MEANS = 10
_LEAST_FOR_KID = 100
_LEAST_FOR_FID = 300
_MOST_FOR_DISTANCES = 2000


def score_translations(redrawing: Redrawing, trial: Trial, reporter: Reporter) -> TranslationMetrics:
    scorer = _Scorer(redrawing, trial, reporter)
    rows, by_class = {}, {}
    for row, redraw in redrawing.rows().items():
        rows[row], guesses = scorer.score(row, redraw)
        if row in redrawing.styles:
            by_class[row] = _by_class(scorer.wanted.tolist(), guesses.tolist())
    return TranslationMetrics(
        pairs=len(trial.pairs),
        real_pictures=len(trial.for_judge),
        chance=1 / scorer.class_count,
        judge_accuracy=rows["target copied"].top1,
        judge_weights=Dinov2.weights.source,
        inception_weights=Inception.weights.source,
        rows=rows,
        by_class=by_class,
    )


class _Scorer:
    def __init__(self, redrawing: Redrawing, trial: Trial, reporter: Reporter) -> None:
        self._redrawing, self._pairs, self._reporter = redrawing, trial.pairs, reporter
        self._dinov2, self._inception = Dinov2(reporter), Inception(reporter)
        self._real, classes = redrawing.squares(trial.for_judge), [x.class_name for x in trial.for_judge]
        self._judge = Judge(self._dinov2(self._real, "real pictures"), classes)
        self._source_names = [source.name for source, _ in trial.pairs]
        self._target_names = [target.name for _, target in trial.pairs]
        self.wanted = np.array([target.class_name for _, target in trial.pairs])
        self.class_count = len(set(classes))

    def score(self, row: str, redraw: Redraw) -> tuple[TranslationScores, NDArray[np.str_]]:
        """Also gives the judge's answer for each pair."""
        drawn, layouts = [], []
        for source, target in self._pairs:
            drawn.append(redraw(source, target))
            layouts.append(layout_kept(self._redrawing.square(source)[None], drawn[-1][None])[0])
            self._reporter.progress(f"Drawing: {row}", len(drawn) / len(self._pairs))
        results = np.stack(drawn)
        guesses = self._judge.guesses(self._dinov2(results, row))
        hits = guesses == self.wanted[:, None]
        # Results that share a target are alike, unless the row ignores the target.
        groups = self._source_names if row == "source unchanged" else self._target_names
        few = _too_few(len(set(groups)), _LEAST_FOR_MEANS)
        always = Unmeasured(reason="Top-5 needs more than five classes.") if self.class_count <= 5 else None
        fid, kid = self._distances(row, results[:_MOST_FOR_DISTANCES], groups[:_MOST_FOR_DISTANCES])
        scores = TranslationScores(
            top1=few or share_of(hits[:, 0], groups),
            top5=few or always or share_of(hits[:, :5].any(axis=1), groups),
            layout_kept=few or mean_of(layouts, self._source_names),
            fid=fid,
            kid=kid,
        )
        return scores, guesses[:, 0]

    def _distances(self, row: str, results: Pixels, groups: Sequence[str]) -> tuple[Figure, Figure]:
        count = min(len(self._real), len(set(groups)))
        no_fid, no_kid = _too_few(count, _LEAST_FOR_FID), _too_few(count, _LEAST_FOR_KID)
        if no_fid and no_kid:
            return no_fid, no_kid
        real, drawn = self._inception(self._real, "real pictures"), self._inception(results, row)
        return (
            no_fid or jackknife(lambda kept: frechet_distance(drawn[kept], real), groups),
            jackknife(lambda kept: kernel_distance(drawn[kept], real), groups),
        )


def _too_few(count: int, least: int) -> Unmeasured | None:
    reason = f"Too few pictures: this takes {least} different ones on each side."
    return Unmeasured(reason=reason) if count < least else None


def _by_class(wanted: list[str], guesses: list[str]) -> dict[str, ClassScore]:
    answers: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for name, guess in zip(wanted, guesses, strict=True):
        answers[name][guess] += 1
    return {
        name: ClassScore(
            pairs=counts.total(),
            top1=round(counts[name] / counts.total(), 5),
            mistaken_for=next((guess for guess, _ in counts.most_common(2) if guess != name), None),
        )
        for name, counts in answers.items()
    }
