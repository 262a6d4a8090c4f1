"""The figures that cropped and uncropped results share."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from zstgan.data.squares import cached_squares
from zstgan.evaluation.features import JUDGED_SIZE, Vit
from zstgan.evaluation.figures import Figure, Unmeasured, mean_of, share_of, too_few
from zstgan.evaluation.judge import Judge
from zstgan.evaluation.layout import layout_kept
from zstgan.evaluation.metrics import Scores, TrialMetrics
from zstgan.evaluation.pairs import Trial
from zstgan.io.pictures import Pixels
from zstgan.reporting import Reporter


class Scorer:
    """Holds a trial's real pictures and its judge. All pixels are squares of `JUDGED_SIZE`."""

    def __init__(self, trial: Trial, reporter: Reporter) -> None:
        self.trial, self._vit = trial, Vit(reporter)
        self.real = cached_squares(trial.for_judge, JUDGED_SIZE, reporter)
        self._judge = Judge(self._vit(self.real, "real pictures"), [x.class_name for x in trial.for_judge])

        paired = list(dict.fromkeys(item for pair in trial.pairs for item in pair))
        squares = dict(zip(paired, cached_squares(paired, JUDGED_SIZE, reporter), strict=True))
        sources, targets = zip(*trial.pairs, strict=True)
        self.sources, self.targets = (np.stack([squares[x] for x in side]) for side in (sources, targets))
        self.source_names, self.target_names = ([x.name for x in side] for side in (sources, targets))
        self.wanted = np.array([target.class_name for target in targets])

        hits = self._judge.guesses(self._vit(self.targets, "targets"))[:, 0] == self.wanted
        realism = self._judge.realism(self._vit(self.sources, "sources"))
        self.metrics = TrialMetrics(
            pairs=len(trial.pairs),
            real_pictures=len(trial.for_judge),
            chance=1 / len(trial.classes),
            judge_accuracy=too_few(self.target_names) or share_of(hits, self.target_names),
            realism_ceiling=too_few(self.source_names) or mean_of(realism, self.source_names),
            judge_weights=Vit.weights.source,
        )

    def score(
        self, row: str, results: Pixels, groups: Sequence[str], redrawn: Sequence[bool] | None = None
    ) -> tuple[Scores, NDArray[np.str_]]:
        """Also gives the judge's answer for each pair. Results of one of the `groups` are alike.

        A pair that was not `redrawn` is a miss, and has no part in the other figures, which it would flatter.
        """
        counted = np.array([True] * len(results) if redrawn is None else redrawn)

        def mean(values: NDArray[np.floating], names: Sequence[str]) -> Figure:
            kept = list(compress(names, counted))
            return too_few(kept) or mean_of(values[counted], kept)

        features = self._vit(results, row)
        guesses = self._judge.guesses(features)
        hits = (guesses == self.wanted[:, None]) & counted[:, None]
        layouts = [layout_kept(a[None], b[None])[0] for a, b in zip(self.sources, results, strict=True)]
        always = Unmeasured(reason="Top-5 needs more than five classes.") if hits.shape[1] <= 5 else None
        scores = Scores(
            top1=too_few(groups) or share_of(hits[:, 0], groups),
            top5=too_few(groups) or always or share_of(hits[:, :5].any(axis=1), groups),
            layout_kept=mean(np.array(layouts), self.source_names),
            realism=mean(self._judge.realism(features), groups),
        )
        return scores, guesses[:, 0]
