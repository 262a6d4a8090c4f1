"""Runs outputs in chunks of bounded size: while the networks run on one, threads decode the next and encode
the last."""

import errno
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain, groupby, pairwise
from pathlib import Path

import numpy as np

from zstgan.errors import ZstganError
from zstgan.io.images import Pixels, read_header
from zstgan.model.style import Style
from zstgan.native import usable_cores
from zstgan.runtime.framing import Framed, batch_size_for
from zstgan.runtime.pipeline.plan import Output, Stamper, source_checksum_of
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator

_THREADS_PER_CORE_ON_GPU = 2
"""Half of them wait for the segmenter, and so fill its next batch."""
_CHUNK_PIXELS_PER_CORE = 16_000_000
_MOST_CHUNK_PIXELS = 32 * _CHUNK_PIXELS_PER_CORE
_CHUNK_BATCHES = 4
# A photo's outputs are cut into tasks, so that workers share them and an interruption waits for few.
_MOST_TASK_OUTPUTS = 64
_MOST_TASK_PIXELS = 64_000_000

Task = Sequence[Output]
"""Outputs of one photo, which is decoded and searched once for them all."""
_Reading = list[tuple[Task, Future[tuple[Framed, str]]]]
_Writing = list[tuple[Task, Future[None] | ZstganError]]


class PipelinedExecutor:
    def __init__(
        self, translator: Translator, settings: Settings, by_source: Mapping[Path, Settings], stamper: Stamper
    ) -> None:
        """The settings `by_source` differ from the common ones only in their masks."""
        self._by_source = by_source
        self._translator, self._settings, self._stamper = translator, settings, stamper
        self._workers = usable_cores() * (
            1 if translator.backend.device == "cpu" else _THREADS_PER_CORE_ON_GPU
        )
        self._pool = ThreadPoolExecutor(self._workers)

    def run(self, outputs: Iterable[Output]) -> Generator[tuple[Task, ZstganError | None]]:
        """Yields each task as it ends, with its error if it failed."""
        readings = map(self._start_reading, self._chunks(outputs))
        writing: _Writing = []
        try:
            for reading, _started_early in pairwise(chain(readings, [[]])):
                last, writing = writing, self._redraw(reading)
                yield from _finish(last)
            yield from _finish(writing)
        finally:
            self._pool.shutdown(cancel_futures=True)

    def _chunks(self, outputs: Iterable[Output]) -> Iterator[list[Task]]:
        """They start at one task and double, so that the first result comes early."""
        batch_size = min(
            self._settings.batch_size, batch_size_for(self._translator.backend, self._settings, 1)
        )
        most_tasks = max(_CHUNK_BATCHES * batch_size, self._workers)
        most_pixels = min(_CHUNK_PIXELS_PER_CORE * usable_cores(), _MOST_CHUNK_PIXELS)
        chunk: list[Task] = []
        held, room = 0, 1
        for task, pixels in self._tasks(outputs):
            if chunk and (len(chunk) == room or held + pixels > most_pixels):
                yield chunk
                chunk, held, room = [], 0, min(2 * room, most_tasks)
            chunk.append(task)
            held += pixels
        yield chunk

    def _tasks(self, outputs: Iterable[Output]) -> Iterator[tuple[Task, int]]:
        """With about the number of pixels that each holds at a time."""
        for source, group in groupby(outputs, lambda output: output.source):
            size = header.size if (header := read_header(source)) else (1, 1)
            full, small = size[0] * size[1], self._translator.framing.network_pixels(size, self._settings)
            count = max(1, min(_MOST_TASK_OUTPUTS, _MOST_TASK_PIXELS // max(full, small)))
            all_outputs = list(group)
            for start in range(0, len(all_outputs), count):
                task = all_outputs[start : start + count]
                yield task, full + small * sum(len(output.spec.styles) for output in task)

    def _start_reading(self, chunk: list[Task]) -> _Reading:
        return [(task, self._pool.submit(self._read, task[0].source, _threads_each(chunk))) for task in chunk]

    def _read(self, source: Path, threads: int) -> tuple[Framed, str]:
        settings = self._by_source[source]
        try:
            return self._translator.read(source, settings, threads), source_checksum_of(source, settings)
        except MemoryError as error:  # The next photo may be smaller.
            raise ZstganError(f"There is too little memory for {source}.") from error

    def _redraw(self, reading: _Reading) -> _Writing:
        writing: _Writing = []
        alike = defaultdict(list)
        for task, future in reading:
            try:
                photo, source_checksum = future.result()
            except ZstganError as error:
                writing.append((task, error))
                continue
            styles = tuple(style for output in task for style in output.spec.styles)
            alike[photo.shape, styles].append((task, photo, source_checksum))

        for (_, styles), group in alike.items():
            try:
                redrawn = self._results([photo for _, photo, _ in group], styles)
            except ZstganError as error:  # An engine may refuse one shape and take the others.
                writing += [
                    (task, ZstganError(f"Cannot translate {task[0].source}: {error}")) for task, *_ in group
                ]
                continue
            for read, results in zip(group, redrawn, strict=True):
                writing.append(
                    (read[0], self._pool.submit(self._write, *read, results, _threads_each(reading)))
                )
        return writing

    def _results(self, photos: Sequence[Framed], styles: Sequence[Style]) -> list[Pixels]:
        if not styles:  # Only masks are wanted.
            return [np.empty(0, np.uint8) for _ in photos]
        return self._translator.redraw(photos, styles, self._settings)

    def _write(self, task: Task, photo: Framed, source_checksum: str, results: Pixels, threads: int) -> None:
        for _, spec, path in task:
            own, results = results[: len(spec.styles)], results[len(spec.styles) :]
            with naming_failure(path):
                spec.write(photo, own, path, self._stamper.stamp(source_checksum, spec), threads)


@contextmanager
def naming_failure(path: Path) -> Iterator[None]:
    """Turns what stops only this one output into a `ZstganError`."""
    try:
        yield
    except MemoryError as error:
        raise ZstganError(f"There is too little memory for {path}.") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # The rest would fail too.
            raise
        raise ZstganError(f"Cannot write {path}: {error.strerror or error}.") from error


def _threads_each(chunk: Sequence[object]) -> int:
    return max(1, usable_cores() // len(chunk))


def _finish(writing: _Writing) -> Iterator[tuple[Task, ZstganError | None]]:
    for task, work in writing:
        error = work if isinstance(work, ZstganError) else work.exception()
        if not isinstance(error, ZstganError | None):
            raise error
        yield task, error
