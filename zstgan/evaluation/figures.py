"""A measured value with its 95% confidence interval, or the reason why there is none."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import scipy.stats
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from zstgan.config import Record

_Z = 1.96
_LEAST_FOR_MEANS = 10
_JACKKNIFE_PARTS = 10
_DIGITS = 5


@dataclass(frozen=True)
class Draws:
    """The samples behind a figure. Two figures are compared by pairing their samples."""

    values: dict[tuple[str, int], float] = field(compare=False)
    """Keyed by group, and by position within the group."""

    @classmethod
    def of(cls, values: ArrayLike, groups: Sequence[str]) -> "Draws":
        """NaN leaves a draw out, and keeps the others' turns."""
        turns, found = Counter[str](), {}
        for value, group in zip(np.asarray(values, float).tolist(), groups, strict=True):
            turns[group] += 1
            if not math.isnan(value):
                found[group, turns[group]] = value
        return cls(found)

    @property
    def groups(self) -> list[str]:
        return [group for group, _ in self.values]

    def mean_and_its_variance(self) -> tuple[float, float]:
        values = np.array(list(self.values.values()))
        totals = np.bincount(np.unique(self.groups, return_inverse=True)[1], values - values.mean())
        correction = len(totals) / max(len(totals) - 1, 1)
        return float(values.mean()), float(correction * np.square(totals).sum() / len(values) ** 2)


class Estimate(Record):
    value: float
    low: float
    high: float
    draws: Draws = Field(Draws({}), exclude=True, repr=False)


class Difference(Estimate):
    verdict: Literal["better", "worse", "cannot tell"]


class Unmeasured(Record):
    reason: str


Figure = Estimate | Unmeasured

LEFT_OUT = Unmeasured(reason="It was not asked for.")


def too_few(groups: Sequence[object], least: int = _LEAST_FOR_MEANS) -> Unmeasured | None:
    reason = f"Too few images: this takes {least} different ones on each side."
    return Unmeasured(reason=reason) if len(set(groups)) < least else None


def estimate(value: float, low: float, high: float, draws: Draws | None = None) -> Estimate:
    value, low, high = (round(x, _DIGITS) for x in (value, low, high))
    return Estimate(value=value, low=low, high=high, draws=draws or Draws({}))


def mean_of(values: ArrayLike, groups: Sequence[str]) -> Figure:
    """Values of one group, such as the pairs that share an image, count as one draw. NaN is no value."""
    draws = Draws.of(values, groups)
    return too_few(draws.groups) or _around_mean(draws, _Z)


def share_of(hits: ArrayLike, groups: Sequence[str]) -> Figure:
    """A proportion with Wilson's interval, at the effective sample size of the groups."""
    if few := too_few(groups):
        return few
    draws = Draws.of(hits, groups)
    share, variance = draws.mean_and_its_variance()
    worth = share * (1 - share) / variance if variance else len(set(groups))
    return _wilson(share, min(worth, len(groups)), draws)


def share_by_class(hits: ArrayLike, labels: ArrayLike, names: Sequence[str]) -> Estimate:
    """The mean of each class's own share, so that a large class counts for no more than a small one."""
    _, label, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    values = np.asarray(hits, float)
    shares = np.bincount(label, values) / sizes
    draws = Draws.of(values * sizes.mean() / sizes[label], names)
    return _wilson(float(shares.mean()), len(sizes) ** 2 / float((1 / sizes).sum()), draws)


def harmonic_mean(first: Figure, second: Figure) -> Figure:
    """The harmonic mean of figures on different images. Its interval, from their ends, is conservative."""
    if isinstance(first, Unmeasured):
        return first
    if isinstance(second, Unmeasured):
        return second
    pairs = ((first.value, second.value), (first.low, second.low), (first.high, second.high))
    value, low, high = (2 * a * b / (a + b) if a + b else 0.0 for a, b in pairs)
    count, total = len(first.draws.values) + len(second.draws.values), (first.value + second.value) or 1
    linearised = {
        key: value + 2 * (other.value / total) ** 2 * (x - own.value) * count / len(own.draws.values)
        for own, other in ((first, second), (second, first))
        for key, x in own.draws.values.items()
    }
    return estimate(value, low, high, Draws(linearised))


def ratio_of(part: Figure, whole: Figure) -> Figure:
    """The ratio of two figures on the same pairs, with an interval by the delta method."""
    if isinstance(part, Unmeasured):
        return part
    if isinstance(whole, Unmeasured):
        return whole
    if whole.low <= 0:
        return Unmeasured(reason="The figure to divide by cannot be told from zero.")
    ratio = part.value / whole.value
    draws = _paired(part, whole, lambda a, b: ratio + (a - ratio * b) / whole.value)
    found = _around_mean(draws, _student(draws))
    return estimate(found.value, max(found.low, 0), found.high, draws)


def difference(first: Figure, second: Figure, *, lower_is_better: bool = False) -> Difference | Unmeasured:
    """The paired difference `first` - `second`, in which an image's difficulty cancels."""
    if isinstance(first, Unmeasured):
        return first
    if isinstance(second, Unmeasured):
        return second
    draws = _paired(first, second, lambda a, b: a - b)
    if too_few(draws.groups):
        return Unmeasured(reason="The two models have too few images or classes in common for this.")
    found = _around_mean(draws, _student(draws))
    if found.low <= 0 <= found.high:
        return Difference(**dict(found), verdict="cannot tell")
    return Difference(**dict(found), verdict="better" if (found.value < 0) == lower_is_better else "worse")


def jackknife(statistic: Callable[[NDArray[np.bool_]], float], groups: Sequence[str]) -> Estimate:
    """A jackknife interval. `statistic` is given which rows to use, and a tenth is left out in turn."""
    names, group = np.unique(groups, return_inverse=True)
    part = np.random.default_rng(0).permutation(len(names))[group] % _JACKKNIFE_PARTS
    without = np.array([statistic(part != turn) for turn in range(_JACKKNIFE_PARTS)])
    pseudovalues = statistic(np.ones(len(part), bool)) - (_JACKKNIFE_PARTS - 1) * (without - without.mean())
    draws = Draws.of(pseudovalues, list(map(str, range(_JACKKNIFE_PARTS))))
    return _around_mean(draws, _student(draws))


def _paired(first: Estimate, second: Estimate, combine: Callable[[float, float], float]) -> Draws:
    others = second.draws.values
    return Draws({key: combine(x, others[key]) for key, x in first.draws.values.items() if key in others})


def _student(draws: Draws) -> float:
    return float(scipy.stats.t.ppf(0.975, len(set(draws.groups)) - 1))


def _around_mean(draws: Draws, errors: float) -> Estimate:
    mean, variance = draws.mean_and_its_variance()
    reach = errors * math.sqrt(variance)
    return estimate(mean, mean - reach, mean + reach, draws)


def _wilson(share: float, worth: float, draws: Draws) -> Estimate:
    shrink = _Z**2 / worth
    middle = (share + shrink / 2) / (1 + shrink)
    reach = math.sqrt(shrink * share * (1 - share) + shrink**2 / 4) / (1 + shrink)
    return estimate(share, middle - reach, middle + reach, draws)
