"""Scores translations of a data set's own crops, beside the baselines."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from zstgan.evaluation.colour_transfer import transfer_colours
from zstgan.evaluation.distances import frechet_distance, kernel_distance
from zstgan.evaluation.features import JUDGED_SIZE, Inception
from zstgan.evaluation.figures import (
    LEFT_OUT,
    Estimate,
    Figure,
    Unmeasured,
    jackknife,
    mean_of,
    ratio_of,
    too_few,
)
from zstgan.evaluation.layout import structure_kept
from zstgan.evaluation.metrics import ClassScore, TranslationMetrics, TranslationScores
from zstgan.evaluation.pairs import Trial
from zstgan.evaluation.parts import BY_DESCRIPTION, BY_EXAMPLE, BY_SAMPLE
from zstgan.evaluation.redrawing import Redrawing, Row, as_judged
from zstgan.evaluation.scorer import Scorer
from zstgan.evaluation.variety import score_variety
from zstgan.io.images import Pixels
from zstgan.reporting import Reporter

_NO_MASK = Unmeasured(reason="Structure is measured within a model's mask.")
_LEAST_FOR_KID = 100
_LEAST_FOR_FID = 300
_MOST_FOR_DISTANCES = 2000


def score_translations(
    scorer: Scorer,
    redrawing: Redrawing,
    rows: Sequence[Row],
    reporter: Reporter,
    *,
    baselines: bool,
    distances: bool,
) -> TranslationMetrics:
    inception, scored, by_class = Inception(reporter), {}, {}
    drawn, structures = _draw(redrawing, rows, scorer.trial, reporter)
    for name, results in ((_baselines(scorer) if baselines else {}) | drawn).items():
        # Results that share a target are alike, unless the row ignores the target.
        groups = scorer.source_names if name == "source unchanged" else scorer.target_names
        scores, guesses = scorer.score(name, results, groups)
        fid, kid = _distances(inception, scorer, name, results, groups) if distances else (LEFT_OUT, LEFT_OUT)
        structure = mean_of(structures[name], scorer.source_names) if name in drawn else _NO_MASK
        scored[name] = TranslationScores(**dict(scores), structure_kept=structure, fid=fid, kid=kid)
        if name in drawn:
            has_top1 = isinstance(scores.top1, Estimate)
            by_class[name] = _by_class(scorer.wanted.tolist(), guesses.tolist()) if has_top1 else {}
    return TranslationMetrics(
        **dict(scorer.metrics),
        inception_weights=Inception.weights.source,
        rows=scored,
        by_class=by_class,
        top1_share={
            row.name: ratio_of(scored[row.name].top1, scored[shown.name].top1)
            for row in rows
            if row.way in (BY_DESCRIPTION, BY_SAMPLE) and (shown := Row(BY_EXAMPLE, row.keep)) in rows
        },
        variety={
            row.name: score_variety(scorer, redrawing, row, reporter) for row in rows if row.way == BY_SAMPLE
        },
    )


def _baselines(scorer: Scorer) -> dict[str, Pixels]:
    return {
        "source unchanged": scorer.sources,
        "colour transfer": np.stack(list(map(transfer_colours, scorer.sources, scorer.targets))),
        "target copied": scorer.targets,
    }


def _draw(
    redrawing: Redrawing, rows: Sequence[Row], trial: Trial, reporter: Reporter
) -> tuple[dict[str, Pixels], dict[str, list[float]]]:
    """Each row's results, and the structure that they keep."""
    count = len(trial.pairs)
    results = {row.name: np.empty((count, JUDGED_SIZE, JUDGED_SIZE, 3), np.uint8) for row in rows}
    structures = {row.name: [np.nan] * count for row in rows}
    # Source by source, so that each is read and looked at once.
    for done, index in enumerate(sorted(range(count), key=lambda at: trial.pairs[at][0].name), 1):
        source, target = trial.pairs[index]
        mask = redrawing.mask(source)
        for row in rows:
            result = redrawing.draw(row, source, target)
            results[row.name][index] = as_judged(result)
            structures[row.name][index] = structure_kept(redrawing.crop(source), result, mask)
        reporter.progress("Drawing", done / count)
    return results, structures


def _distances(
    inception: Inception, scorer: Scorer, row: str, results: Pixels, groups: Sequence[str]
) -> tuple[Figure, Figure]:
    results, groups = results[:_MOST_FOR_DISTANCES], groups[:_MOST_FOR_DISTANCES]
    no_fid, no_kid = (
        too_few(groups, least) or too_few(scorer.trial.for_judge, least)
        for least in (_LEAST_FOR_FID, _LEAST_FOR_KID)
    )
    if no_fid and no_kid:
        return no_fid, no_kid
    real, drawn = inception(scorer.real, "real images"), inception(results, row)
    return (
        no_fid or jackknife(lambda kept: frechet_distance(drawn[kept], real), groups),
        jackknife(lambda kept: kernel_distance(drawn[kept], real), groups),
    )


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
