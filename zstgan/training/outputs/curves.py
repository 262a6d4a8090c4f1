"""A TensorBoard event file."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from zstgan.io.images import Pixels


class Curves:
    """Flushes each call, so a killed run keeps its curves and a full disk raises OSError in the caller."""

    def __init__(self, folder: Path) -> None:
        _quieten_writer_threads()
        self._writer = SummaryWriter(str(folder))

    def add_scalars(self, values: Mapping[str, float], step: int) -> None:
        for name, value in values.items():
            self._writer.add_scalar(name, value, step)
        self._writer.flush()

    def add_image(self, name: str, pixels: Pixels, step: int) -> None:
        self._writer.add_image(name, pixels, step, dataformats="HWC")
        self._writer.flush()

    def close(self) -> None:
        with suppress(OSError):  # It would take the place of the error that is ending the run.
            self._writer.close()


@cache
def _quieten_writer_threads() -> None:
    """TensorBoard's thread hands a failure to the caller, and would also print its traceback."""
    usual = threading.excepthook

    def report(failure: threading.ExceptHookArgs) -> None:
        is_writer = type(failure.thread).__module__.startswith("tensorboard.")
        if not (is_writer and isinstance(failure.exc_value, OSError)):
            usual(failure)

    threading.excepthook = report
