"""Keeps a fine-tuning run's best checkpoint: the parent's weights, until others score better."""

import copy
import time
from typing import Any

from torch import Tensor

from zstgan.model.folder import ModelFolder
from zstgan.training.inputs.examples import Examples
from zstgan.training.job import Job
from zstgan.training.networks import AnyNetworks
from zstgan.training.outputs.checkpoint import Checkpoint
from zstgan.training.tuning.likeness import OLD_CLASSES, Likeness, Scores
from zstgan.training.tuning.stage import kept_styles

_FIRST_MEASURED_STEP = 128
_STANDARD_ERRORS = 2.0
_MOST_FORGOTTEN = 0.03


def is_measured(step: int) -> bool:
    """Whether to validate at `step`. Powers of two, not times, keep a resumed run reproducible."""
    return step >= _FIRST_MEASURED_STEP and step.bit_count() == 1


def is_gain(scores: Scores, parents: Scores) -> bool:
    """Whether one kind of target scores significantly better, none worse, and old classes about the same."""
    gains = {kind: values - parents[kind] for kind, values in scores.items()}
    if OLD_CLASSES in gains and not gains.pop(OLD_CLASSES).mean() >= -_MOST_FORGOTTEN:
        return False
    return all(gain.mean() >= 0 for gain in gains.values()) and any(map(_is_beyond_chance, gains.values()))


def _is_beyond_chance(gains: Tensor) -> bool:
    return bool(gains.mean() > _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5)


def _total(scores: Scores) -> float:
    return sum(float(values.mean()) for kind, values in scores.items() if kind != OLD_CLASSES)


class BestCheckpoint:
    def __init__(
        self,
        job: Job,
        parent: ModelFolder,
        nets: AnyNetworks,
        examples: Examples,
        checkpoint: Checkpoint | None,
        *,
        described: bool,
    ) -> None:
        """With `described`, the data has descriptions that the parent's E_a takes."""
        self._parent_name, self._nets = parent.name, nets
        self._likeness = Likeness(job, nets, examples, kept_styles(job, parent), described=described)
        self.redrawer, self.step = copy.deepcopy(nets.ema_redrawer()), 0
        """The best networks so far, and the step that they are from."""
        self._last_step = 0
        if checkpoint is None:
            began = time.monotonic()
            self._parents = self._best = self._last = self._likeness(self.redrawer)
            self.seconds = time.monotonic() - began
            """How long one validation takes."""
        else:
            self._resume(checkpoint["keeper"])

    def consider(self, step: int) -> None:
        if step == self._last_step:
            return
        candidate = self._nets.ema_redrawer()
        self._last, self._last_step = self._likeness(candidate), step
        if is_gain(self._last, self._parents) and _total(self._last) > _total(self._best):
            self.redrawer.load_state_dict(candidate.state_dict())
            self._best, self.step = self._last, step

    def verdict(self) -> str:
        name, scores = self._parent_name, self._best if self.step else self._last
        lines = [
            "Likeness to the target on held-out images, where 0% is no change and 100% is a real photo:",
            *(
                f"  {kind}: {before.mean():.0%} by {name}, {scores[kind].mean():.0%} after training"
                for kind, before in self._parents.items()
            ),
            f"Fine-tuning helped. The model has the networks of step {self.step:,}."
            if self.step
            else f"That is no clear gain, so the model is {name} with the new classes added. "
            "More time or images may help.",
        ]
        return "\n".join(lines)

    def state_dict(self) -> dict[str, Any]:
        return {
            "painters": self.redrawer.state_dict(),
            "scores": [self._parents, self._best, self._last],
            "steps": [self.step, self._last_step],
            "seconds": self.seconds,
        }

    def _resume(self, state: dict[str, Any]) -> None:
        self.redrawer.load_state_dict(state["painters"])
        self._parents, self._best, self._last = state["scores"]
        (self.step, self._last_step), self.seconds = state["steps"], state["seconds"]
