"""A TensorBoard event file."""

import os
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]
from torch.utils.tensorboard import summary

from zstgan.pictures import Pixels


class Curves:
    """Writes as it is called. SummaryWriter has a thread, which on a full disk dies with a traceback."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}.{os.getpid()}"
        self._write(file_version="brain.Event:2")

    def add_scalar(self, name: str, value: float, step: int) -> None:
        self._write(step=step, summary=summary.scalar(name, value))

    def add_image(self, name: str, pixels: Pixels, step: int) -> None:
        self._write(step=step, summary=summary.image(name, pixels, dataformats="HWC"))

    def _write(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
