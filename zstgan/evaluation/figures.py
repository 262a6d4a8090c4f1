"""A measured value with its 95% confidence interval, or the reason why there is none."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from zstgan.config import Record

_Z = 1.96
_LEAST_FOR_MEANS = 10
_JACKKNIFE_PARTS = 10
_JACKKNIFE_T = 2.262
"""Student's t for nine degrees of freedom."""


class Estimate(Record):
    value: float
    low: float
    high: float


class Unmeasured(Record):
    reason: str


Figure = Estimate | Unmeasured

LEFT_OUT = Unmeasured(reason="It was not asked for.")


def too_few(groups: Sequence[object], least: int = _LEAST_FOR_MEANS) -> Unmeasured | None:
    reason = f"Too few pictures: this takes {least} different ones on each side."
    return Unmeasured(reason=reason) if len(set(groups)) < least else None


def estimate(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(value, 5), low=round(low, 5), high=round(high, 5))


def mean_of(values: ArrayLike, groups: Sequence[str]) -> Estimate:
    """Values of one group, such as the pairs that share a picture, count as one draw."""
    mean, variance = _mean_and_its_variance(np.asarray(values, float), groups)
    return estimate(mean, mean - _Z * math.sqrt(variance), mean + _Z * math.sqrt(variance))


def share_of(hits: ArrayLike, groups: Sequence[str]) -> Estimate:
    """Wilson's interval, at the number of independent draws that the groups are worth."""
    share, variance = _mean_and_its_variance(np.asarray(hits, float), groups)
    draws = share * (1 - share) / variance if variance else len(set(groups))
    return _wilson(share, min(draws, len(groups)))


def share_by_class(hits: ArrayLike, labels: ArrayLike) -> Estimate:
    """The mean of each class's own share, so that a large class counts for no more than a small one."""
    _, label, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    shares = np.bincount(label, np.asarray(hits, float)) / sizes
    return _wilson(float(shares.mean()), len(sizes) ** 2 / float((1 / sizes).sum()))


def harmonic_mean(first: Figure, second: Figure) -> Figure:
    """The interval joins the two lows and the two highs, which errs on the wide side."""
    if isinstance(first, Unmeasured):
        return first
    if isinstance(second, Unmeasured):
        return second
    pairs = ((first.value, second.value), (first.low, second.low), (first.high, second.high))
    return estimate(*(2 * a * b / (a + b) if a + b else 0.0 for a, b in pairs))


def jackknife(statistic: Callable[[NDArray[np.bool_]], float], groups: Sequence[str]) -> Estimate:
    """For what is no mean. `statistic` is given which rows to use, and a tenth is left out in turn."""
    names, group = np.unique(groups, return_inverse=True)
    part = np.random.default_rng(0).permutation(len(names))[group] % _JACKKNIFE_PARTS
    value = statistic(np.ones(len(part), bool))
    without = [statistic(part != turn) for turn in range(_JACKKNIFE_PARTS)]
    reach = _JACKKNIFE_T * math.sqrt((_JACKKNIFE_PARTS - 1) * np.var(without))
    return estimate(value, value - reach, value + reach)


def _wilson(share: float, draws: float) -> Estimate:
    shrink = _Z**2 / draws
    middle = (share + shrink / 2) / (1 + shrink)
    reach = math.sqrt(shrink * share * (1 - share) + shrink**2 / 4) / (1 + shrink)
    return estimate(share, middle - reach, middle + reach)


def _mean_and_its_variance(values: NDArray[np.float64], groups: Sequence[str]) -> tuple[float, float]:
    totals = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    correction = len(totals) / max(len(totals) - 1, 1)
    return float(values.mean()), float(correction * np.square(totals).sum() / len(values) ** 2)
