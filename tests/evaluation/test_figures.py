"""The statistics, against torchmetrics, scikit-learn and SciPy."""

import numpy as np
import pytest
import scipy.stats
import torch
from sklearn.metrics import balanced_accuracy_score
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.kid import KernelInceptionDistance

from zstgan.evaluation.distances import frechet_distance, kernel_distance
from zstgan.evaluation.figures import (
    Unmeasured,
    estimate,
    harmonic_mean,
    jackknife,
    mean_of,
    share_by_class,
    share_of,
)


class GivenFeatures(torch.nn.Identity):
    def __init__(self, size):
        super().__init__()
        self.num_features = size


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


@pytest.mark.parametrize("counts", [(300, 200), (30, 50)], ids=["more pictures than features", "fewer"])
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
    assert share_by_class(answers == labels, labels).value == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("hits", [0, 130, 400])
def test_independent_pairs_get_wilsons_interval(hits):
    found = share_of(np.arange(400) < hits, [str(number) for number in range(400)])
    expected = scipy.stats.binomtest(hits, 400).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=2e-4)


def mean_by_jackknife(values, groups):
    return jackknife(lambda kept: values[kept].mean(), groups)


@pytest.mark.parametrize("interval", [share_of, mean_of, mean_by_jackknife])
def test_intervals_hold_the_truth_19_times_in_20_when_pairs_share_pictures(interval):
    rng, groups = np.random.default_rng(0), np.arange(100).repeat(5).astype(str)
    found = [interval((rng.random(100) < 0.3).repeat(5), groups) for _ in range(400)]
    assert 0.92 < np.mean([each.low < 0.3 < each.high for each in found]) < 0.98


def test_the_harmonic_mean_needs_both_sides():
    assert harmonic_mean(estimate(0.2, 0, 0.5), estimate(0.8, 0, 0.5)) == estimate(0.32, 0, 0.5)
    assert harmonic_mean(estimate(0.2, 0, 0.5), Unmeasured(reason="few")) == Unmeasured(reason="few")
