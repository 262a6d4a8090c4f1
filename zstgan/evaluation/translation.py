"""Scores translations of a data set's own crops, beside the baselines."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from zstgan.data.catalogue import Item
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
from zstgan.evaluation.image_metrics import frechet_distance, kernel_distance, structure_kept
from zstgan.evaluation.metrics import ClassScore, TranslationMetrics, TranslationScores, Variety
from zstgan.evaluation.pairs import Trial
from zstgan.evaluation.parts import BY_DESCRIPTION, BY_EXAMPLE, BY_SAMPLE
from zstgan.evaluation.redrawing import Redrawing, Row, as_judged
from zstgan.evaluation.scorer import Scorer
from zstgan.io.images import Pixels
from zstgan.reporting import Reporter

_NO_MASK = Unmeasured(reason="Structure is measured within a model's mask.")
_LEAST_FOR_KID = 100
_LEAST_FOR_FID = 300
_MOST_FOR_DISTANCES = 2000
_MOST_PAIRS = 100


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
    # Source by source, so that each is read and segmented once.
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


def score_variety(scorer: Scorer, redrawing: Redrawing, row: Row, reporter: Reporter) -> Variety:
    """How much two samples of one description differ on one source, beside two real examples."""
    pairs, by_example = scorer.trial.pairs[:_MOST_PAIRS], redrawing.styles[BY_EXAMPLE]
    classmates: defaultdict[str, list[Item]] = defaultdict(list)
    for item in scorer.trial.for_judge:
        classmates[item.class_name].append(item)
    results = []
    for index, (source, target) in enumerate(pairs):
        others = classmates[target.class_name]
        other = others[index // len(classmates) % len(others)]
        styles = (
            redrawing.sample(target, 0),
            redrawing.sample(target, 1),
            by_example(target),
            by_example(other),
        )
        results += [as_judged(redrawing.in_style(source, style, row.keep)) for style in styles]
        reporter.progress("Drawing samples", (index + 1) / len(pairs))
    features = scorer.vit(np.stack(results), "samples").reshape(len(pairs), 2, 2, -1)
    distances = np.linalg.norm(features[:, :, 0] - features[:, :, 1], axis=2)
    samples, examples = (mean_of(side, scorer.target_names[: len(pairs)]) for side in distances.T)
    return Variety(samples=samples, examples=examples, share=ratio_of(samples, examples))


def transfer_colours(source: Pixels, target: Pixels) -> Pixels:
    """A baseline: `source` with the mean and the deviation that each RGB channel has in `target`."""
    standard = (source - source.mean(axis=(0, 1))) / np.maximum(source.std(axis=(0, 1)), 1)
    levels = standard * target.std(axis=(0, 1)) + target.mean(axis=(0, 1))
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)
