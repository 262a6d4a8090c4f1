"""Joins the calls that threads make at the same time into batches.

No call waits for company. A batch is whatever arrived while the network was busy, so batches grow as far
as the network falls behind.
"""

import threading
from concurrent.futures import Future
from dataclasses import dataclass, field

import numpy as np

from zstgan.io.images import Pixels
from zstgan.runtime.backends.protocols import Floats, Look


@dataclass(frozen=True, eq=False)
class _Call:
    images: Pixels
    answer: Future[Floats] = field(default_factory=Future)


class SharedBatches:
    def __init__(self, network: Look, turn: threading.Lock, most_rows: int) -> None:
        """`turn` is held while the network runs. A call of more than `most_rows` images runs alone."""
        self._network, self._turn, self._most_rows = network, turn, most_rows
        self._waiting: list[_Call] = []
        self._is_running, self._changed = False, threading.Condition()

    def __call__(self, images: Pixels) -> Floats:
        call = _Call(images)
        with self._changed:
            self._waiting.append(call)
            self._changed.wait_for(lambda: call.answer.done() or not self._is_running)
            if leads := not call.answer.done():
                self._is_running = True
        if leads:
            try:
                with self._turn:
                    self._run(self._batch_around(call))
            finally:
                with self._changed:
                    self._is_running = False
                    self._changed.notify_all()
        return call.answer.result()

    def _batch_around(self, first: _Call) -> list[_Call]:
        batch, room = [first], self._most_rows - len(first.images)
        with self._changed:
            for call in self._waiting:
                is_alike = call is not first and call.images.shape[1:] == first.images.shape[1:]
                if is_alike and len(call.images) <= room:
                    batch.append(call)
                    room -= len(call.images)
            self._waiting = [call for call in self._waiting if call not in batch]
        return batch

    def _run(self, batch: list[_Call]) -> None:
        try:
            answers = self._network(np.concatenate([call.images for call in batch]))
        except BaseException as error:  # Each caller raises it.
            for call in batch:
                call.answer.set_exception(error)
            return
        for call in batch:
            call.answer.set_result(answers[: len(call.images)])
            answers = answers[len(call.images) :]
