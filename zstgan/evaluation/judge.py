"""The judge: a classifier of results, which also scores their realism."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from zstgan.data.cache import cached_file
from zstgan.io.files import fingerprint
from zstgan.runtime.backends.backend import Floats

_INVERSE_PENALTY = 100


class Judge:
    """A class-balanced logistic regression, fitted on the unit-length features of real images."""

    def __init__(self, features: Floats, classes: Sequence[str]) -> None:
        self._classes = np.unique(classes)
        name = fingerprint(_INVERSE_PENALTY, hashlib.sha256(features.tobytes()).hexdigest(), tuple(classes))
        fitted = np.load(cached_file("judges", f"{name}.npy", lambda f: np.save(f, _fit(features, classes))))
        self._weights, self._biases = fitted[:-1], fitted[-1]

    def guesses(self, features: Floats) -> NDArray[np.str_]:
        """For each image, every class, the likeliest first."""
        return np.asarray(self._classes[np.argsort(-(features @ self._weights + self._biases), axis=1)])


def realism(features: Floats, real: Floats) -> Floats:
    """Each image's cosine to the nearest real one."""
    return np.asarray((features @ real.T).max(axis=1))


def _fit(features: Floats, classes: Sequence[str]) -> Floats:
    """A column for each class: its weights, then its bias."""
    regression = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
    regression.fit(features, classes)
    columns = np.vstack([regression.coef_.T, regression.intercept_])
    # Two classes share one logit.
    return np.hstack([-columns, columns]) if columns.shape[1] == 1 else columns
