"""The judge, a classifier of results, and the scores that cropped and uncropped results share."""

from collections.abc import Sequence
from itertools import cycle

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from sklearn.linear_model import LogisticRegression

from zstgan.data.crops import cached_crops
from zstgan.data.descriptions import spread
from zstgan.evaluation.features import JUDGED_SIZE, Vit
from zstgan.evaluation.figures import Estimate, Figure, Unmeasured, mean_of, share_of
from zstgan.evaluation.image_metrics import layout_kept
from zstgan.evaluation.metrics import Scores, TrialMetrics
from zstgan.evaluation.pairs import Trial
from zstgan.io.images import Pixels
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import Floats

_INVERSE_PENALTY = 100
_LEAST_CHOICES = 5
_SMEAR = "(a smear)"
_SMEAR_RADII = (3, 6, 12, 24)
_MOST_SMEARS = 60


class Judge:
    """A class-balanced logistic regression, fitted on the unit-length features of real images."""

    def __init__(self, features: Floats, classes: Sequence[str]) -> None:
        regression = LogisticRegression(C=_INVERSE_PENALTY, class_weight="balanced", max_iter=1000)
        self._regression = regression.fit(features, classes)

    def guesses(self, features: Floats) -> NDArray[np.str_]:
        """For each image, every class, the likeliest first."""
        return np.asarray(self._regression.classes_[np.argsort(-self._regression.predict_proba(features))])


def realism(features: Floats, real: Floats) -> Floats:
    """Each image's cosine to the nearest real one."""
    return np.asarray((features @ real.T).max(axis=1))


class Scorer:
    """Holds a trial's real images and its judge. All pixels are crops of `JUDGED_SIZE`."""

    def __init__(self, trial: Trial, reporter: Reporter) -> None:
        self.trial, self.vit = trial, Vit(reporter)
        self.real = cached_crops(trial.for_judge, JUDGED_SIZE, reporter)
        self._real_features = self.vit(self.real, "real images")
        self._judge = self._fit_judge(reporter)

        paired = list(dict.fromkeys(item for pair in trial.pairs for item in pair))
        crops = dict(zip(paired, cached_crops(paired, JUDGED_SIZE, reporter), strict=True))
        sources, targets = zip(*trial.pairs, strict=True)
        self.sources, self.targets = (np.stack([crops[x] for x in side]) for side in (sources, targets))
        self.source_names, self.target_names = ([x.name for x in side] for side in (sources, targets))
        self.wanted = np.array([target.class_name for target in targets])

        hits = self._judge.guesses(self.vit(self.targets, "targets"))[:, 0] == self.wanted
        rivals = tuple(dict.fromkeys(item.class_name for item in trial.rivals))
        choices, accuracy = len(trial.classes) + len(rivals), share_of(hits, self.target_names)
        self._no_accuracy = _why_no_accuracy(choices, accuracy)
        ceiling = realism(self.vit(self.sources, "sources"), self._real_features)
        self.metrics = TrialMetrics(
            pairs=len(trial.pairs),
            real_pictures=len(trial.for_judge),
            rival_classes=rivals,
            chance=1 / choices,
            top5_chance=min(5 / choices, 1),
            judge_accuracy=accuracy,
            realism_ceiling=mean_of(ceiling, self.source_names),
            judge_weights=Vit.weights.source,
        )

    def score(
        self, row: str, results: Pixels, groups: Sequence[str], redrawn: Sequence[bool] | None = None
    ) -> tuple[Scores, NDArray[np.str_]]:
        """Returns the scores, and the judge's answer for each pair. Intervals are clustered by `groups`.

        A pair that was not `redrawn` is a miss, and has no part in the other figures, which it would flatter.
        """
        counted = np.array([True] * len(results) if redrawn is None else redrawn)
        features = self.vit(results, row)
        guesses = self._judge.guesses(features)
        ranked = guesses[guesses != _SMEAR].reshape(len(results), -1)
        hits = (ranked == self.wanted[:, None]) & (counted & (guesses[:, 0] != _SMEAR))[:, None]
        layouts = [layout_kept(a[None], b[None])[0] for a, b in zip(self.sources, results, strict=True)]
        always = Unmeasured(reason="Top-5 needs more than five classes.") if hits.shape[1] <= 5 else None
        scores = Scores(
            top1=self._no_accuracy or share_of(hits[:, 0], groups),
            top5=self._no_accuracy or always or share_of(hits[:, :5].any(axis=1), groups),
            layout_kept=mean_of(np.where(counted, layouts, np.nan), self.source_names),
            realism=mean_of(np.where(counted, realism(features, self._real_features), np.nan), groups),
        )
        return scores, guesses[:, 0]

    def _fit_judge(self, reporter: Reporter) -> Judge:
        """Fits the judge. With few classes any change would hit, so it also learns others, and blur."""
        trial, features = self.trial, [self._real_features]
        answers = [item.class_name for item in trial.for_judge + trial.rivals]
        if trial.rivals:
            features.append(self.vit(cached_crops(trial.rivals, JUDGED_SIZE, reporter), "other classes"))
        if trial.has_few_classes:
            chosen = zip(spread(range(len(self.real)), _MOST_SMEARS), cycle(_SMEAR_RADII))
            smears = np.stack([gaussian_filter(self.real[at], (radius, radius, 0)) for at, radius in chosen])
            features.append(self.vit(smears, "smears"))
            answers += [_SMEAR] * len(smears)
        return Judge(np.concatenate(features), answers)


def _why_no_accuracy(choices: int, accuracy: Figure) -> Unmeasured | None:
    if choices < _LEAST_CHOICES:
        return Unmeasured(
            reason=f"Too few classes to tell: among {choices}, almost any change would count as a hit. "
            f"The data needs {_LEAST_CHOICES}, seen or unseen."
        )
    if isinstance(accuracy, Estimate) and accuracy.low <= 1 / choices:
        return Unmeasured(reason="The judge cannot tell these classes apart even in real images.")
    return None
