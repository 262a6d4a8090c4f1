"""Messages and progress bars."""

import logging
import re
import shlex
import time
import warnings
from collections.abc import Callable
from datetime import timedelta
from functools import cache, partial
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from zstgan.cli.flags import with_flags
from zstgan.errors import ZstganWarning
from zstgan.reporting import Reporter

_LOG_EVERY_SECONDS = 30
_LOG = logging.getLogger("zstgan")


def _console(*, stderr: bool) -> Console:
    # Messages hold users' file and class names, which must not be read as markup.
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def _printable(message: str) -> str:
    """A file's name may hold bytes that are no text, or codes that a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", message)


def complain(message: str) -> None:
    _console(stderr=True).print(f"Error: {_printable(with_flags(message))}", style="red")


def command_line(*words: object) -> str:
    return "  " + shlex.join(["zstgan-cli", *map(str, words)])


class _Repeater(logging.Handler):
    def __init__(self, say: Callable[[str], None]) -> None:
        super().__init__()
        self._say = say

    def emit(self, record: logging.LogRecord) -> None:
        self._say(record.getMessage())


class Terminal(Reporter):
    """Draws a bar on a terminal, and prints a line now and then into a log."""

    def __init__(self, *, quiet: bool = False) -> None:
        self._console = _console(stderr=False)
        self._console.quiet = quiet
        self._bar = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=20),
            TaskProgressColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=4,
            disable=not self._console.is_terminal,
        )
        self._line = self._bar.add_task("", total=1, note="", visible=False)
        self._task, self._began, self._first_fraction, self._logged = "", 0.0, 0.0, 0.0
        self._catcher = warnings.catch_warnings()
        self._say_once = cache(self.say)  # A sentence is read again for each sample.
        self._repeater = _Repeater(self._say_once)

    def __enter__(self) -> Self:
        self._bar.start()
        self._catcher.__enter__()
        warnings.simplefilter("always", ZstganWarning)
        warnings.showwarning = partial(self._show_warning, warnings.showwarning)
        _LOG.setLevel(logging.INFO)
        _LOG.addHandler(self._repeater)
        return self

    def _show_warning(self, usual: Callable[..., None], message: object, *more: Any) -> None:
        if isinstance(message, ZstganWarning):
            self._say_once(str(message))
        else:
            usual(message, *more)

    def __exit__(self, *_: object) -> None:
        _LOG.removeHandler(self._repeater)
        self._catcher.__exit__(None, None, None)
        if self._console.is_terminal:
            self._bar.stop()

    def say(self, message: str) -> None:
        self._console.print(_printable(with_flags(message)))

    def progress(
        self, task: str, fraction: float, *, seconds_left: float | None = None, detail: str = ""
    ) -> None:
        now = time.monotonic()
        if task != self._task:
            self._task, self._began, self._first_fraction, self._logged = task, now, fraction, now
        if seconds_left is None and fraction > self._first_fraction:
            seconds_left = (now - self._began) * (1 - fraction) / (fraction - self._first_fraction)
        note = detail if seconds_left is None else f"{timedelta(seconds=round(seconds_left))} left  {detail}"
        self._bar.update(self._line, description=task, completed=fraction, note=note, visible=fraction < 1)
        if not self._console.is_terminal and now - self._logged > _LOG_EVERY_SECONDS:
            self._logged = now
            self.say(f"{task} {fraction:.0%}  {note}")
