"""Fits the stages to a number of steps or of minutes."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from zstgan.config import Recipe

_CAPTION_SHARE = 0.06
_CLOSING_SECONDS = 4.0


@dataclass
class Position:
    """A stage's progress."""

    step: int = 0
    began: float | None = None
    """In seconds since the run first started."""
    finished: bool = False


class Budget:
    """The run's clock, which goes on from where a resumed run stopped."""

    def __init__(self, recipe: Recipe, minutes: float | None, steps: int | None, started: float) -> None:
        self._recipe, self._started = recipe, started
        self._seconds = math.inf if minutes is None else 60 * minutes
        self._steps = math.inf if minutes is not None else steps or recipe.translate.steps
        self.earlier_seconds = 0.0
        self.reserved_seconds = 0.0
        """For work that follows stage 2, beside saving."""

    @property
    def elapsed(self) -> float:
        return self.earlier_seconds + time.monotonic() - self._started

    @property
    def seconds_left(self) -> float | None:
        return None if math.isinf(self._seconds) else max(0.0, self._seconds - self.elapsed)

    def captions_took_too_long(self) -> bool:
        return time.monotonic() - self._started > _CAPTION_SHARE * self._seconds

    def preparation(self, amount: int, time_share: float) -> Callable[[int], float]:
        """The progress function of a task that starts now. A short run does only part of the task."""
        began, seconds = self.elapsed, time_share * self._seconds
        work = amount * min(1.0, self._steps / self._recipe.translate.steps) ** 0.5
        return lambda done: min(1.0, max(done / work, (self.elapsed - began) / seconds))

    def align_fraction(self, position: Position) -> float:
        """Stage 1 shrinks with a short run, but gains nothing from a long one."""
        align = self._recipe.align
        steps = align.steps * min(1.0, self._steps / self._recipe.translate.steps)
        return self._fraction(position, steps, align.time_share * self._seconds)

    def translate_fraction(self, position: Position) -> float:
        closing = min(_CLOSING_SECONDS + self.reserved_seconds, 0.2 * self._seconds)
        return self._fraction(position, self._steps, self._seconds - closing - (position.began or 0.0))

    def _fraction(self, position: Position, steps: float, seconds: float) -> float:
        if position.step == 0 or position.began is None:
            return 0.0
        by_time = (self.elapsed - position.began) / seconds if seconds > 0 else 1.0
        return min(1.0, max(position.step / steps, by_time))
