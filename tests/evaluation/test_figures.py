"""The statistics, against torchmetrics, scikit-learn and SciPy."""

import numpy as np
import pytest
import scipy.stats
import torch
from sklearn.metrics import balanced_accuracy_score
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.kid import KernelInceptionDistance

from zstgan.evaluation.figures import (
    Unmeasured,
    difference,
    estimate,
    harmonic_mean,
    jackknife,
    mean_of,
    ratio_of,
    share_by_class,
    share_of,
)
from zstgan.evaluation.image_metrics import frechet_distance, kernel_distance


class GivenFeatures(torch.nn.Identity):
    def __init__(self, size):
        super().__init__()
        self.num_features = size


def names(count, prefix=""):
    return [f"{prefix}{number}" for number in range(count)]


def two_sets(counts, size):
    rng = np.random.default_rng(0)
    return [
        np.abs(rng.normal(shift, 1, (count, size)) @ rng.normal(0, size**-0.5, (size, size))).astype("f")
        for shift, count in enumerate(counts)
    ]


def measured(metric, real, drawn):
    metric.update(torch.tensor(real).double(), real=True)
    metric.update(torch.tensor(drawn).double(), real=False)
    return metric.compute()


@pytest.mark.parametrize("counts", [(300, 200), (30, 50)], ids=["more images than features", "fewer"])
def test_fid_is_torchmetrics(counts):
    real, drawn = two_sets(counts, 64)
    expected = measured(FrechetInceptionDistance(GivenFeatures(64)), real, drawn)
    assert frechet_distance(drawn, real) == pytest.approx(float(expected), rel=1e-4)


@pytest.mark.filterwarnings("ignore:.*will save all extracted features")
def test_kid_is_torchmetrics():
    real, drawn = two_sets((150, 150), 64)
    expected, _ = measured(
        KernelInceptionDistance(GivenFeatures(64), subsets=2, subset_size=150), real, drawn
    )
    assert kernel_distance(drawn, real) == pytest.approx(float(expected), rel=1e-4)


def test_per_class_accuracy_is_scikit_learns():
    rng = np.random.default_rng(0)
    labels = rng.choice([3, 7, 9], 500, p=[0.8, 0.15, 0.05])
    answers = np.where(rng.random(500) < 0.6, labels, 3)
    expected = balanced_accuracy_score(labels, answers)
    assert share_by_class(answers == labels, labels, names(500)).value == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("hits", [0, 130, 400])
def test_independent_pairs_get_wilsons_interval(hits):
    found = share_of(np.arange(400) < hits, names(400))
    expected = scipy.stats.binomtest(hits, 400).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=2e-4)


def mean_by_jackknife(values, groups):
    return jackknife(lambda kept: values[kept].mean(), groups)


@pytest.mark.parametrize("interval", [share_of, mean_of, mean_by_jackknife])
def test_intervals_hold_the_truth_19_times_in_20_when_pairs_share_images(interval):
    rng, groups = np.random.default_rng(0), np.arange(100).repeat(5).astype(str)
    found = [interval((rng.random(100) < 0.3).repeat(5), groups) for _ in range(400)]
    assert 0.92 < np.mean([each.low < 0.3 < each.high for each in found]) < 0.98


def test_a_difference_is_scipys_paired_one_and_sees_what_overlapping_intervals_hide():
    rng = np.random.default_rng(0)
    first = rng.standard_normal(30)
    second = first + rng.normal(0.1, 0.1, 30)
    second[0] = np.nan
    ours, theirs = mean_of(first, names(30)), mean_of(second, names(30))
    found, expected = difference(ours, theirs), scipy.stats.ttest_rel(first[1:], second[1:])
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()), abs=1e-5)
    assert ours.high > theirs.low
    assert (found.verdict, difference(theirs, ours).verdict) == ("worse", "better")
    assert difference(ours, theirs, lower_is_better=True).verdict == "better"
    assert difference(ours, ours).verdict == "cannot tell"
    assert "in common" in difference(ours, mean_of(second, names(30, "other"))).reason


def harmonic(hits):
    labels = np.arange(100) // 70
    unseen, seen = hits[:100], np.minimum(hits[100:], labels + np.arange(100) % 2)
    return harmonic_mean(
        share_by_class(unseen, labels, names(100)), share_by_class(seen, labels, names(100, "seen"))
    )


@pytest.mark.parametrize(
    ("interval", "truth"),
    [
        (lambda a, b: ratio_of(share_of(a, names(200)), share_of(b, names(200))), 2 / 3),
        (lambda a, b: difference(mean_by_jackknife(a, names(200)), mean_by_jackknife(b, names(200))), -0.2),
        (lambda a, b: difference(harmonic(a), harmonic(b)), -0.2 * 6 / 7),
    ],
    ids=["ratio", "jackknife", "harmonic mean"],
)
def test_paired_intervals_hold_the_truth_19_times_in_20(interval, truth):
    ease = np.random.default_rng(0).random((200, 200))
    found = [interval(each < 0.4, each < 0.6) for each in ease]
    assert 0.9 < np.mean([each.low < truth < each.high for each in found]) < 0.99


def test_the_harmonic_mean_needs_both_sides():
    assert harmonic_mean(estimate(0.2, 0, 0.5), estimate(0.8, 0, 0.5)) == estimate(0.32, 0, 0.5)
    assert harmonic_mean(estimate(0.2, 0, 0.5), Unmeasured(reason="few")) == Unmeasured(reason="few")
