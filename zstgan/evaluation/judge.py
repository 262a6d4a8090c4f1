"""Says which class a picture shows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from zstgan.runtime.backend import Floats


class Judge:
    """A class-balanced logistic regression, fitted on the features of real pictures."""

    def __init__(self, features: Floats, classes: Sequence[str]) -> None:
        self._regression = LogisticRegression(C=100, class_weight="balanced", max_iter=1000)
        self._regression.fit(features, classes)

    def guesses(self, features: Floats) -> NDArray[np.str_]:
        """For each picture, every class, the likeliest first."""
        order = np.argsort(-self._regression.predict_proba(features), axis=1)
        return np.asarray(self._regression.classes_[order])
