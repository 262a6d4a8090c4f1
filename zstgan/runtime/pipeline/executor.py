"""Translates photos on a pool of threads. Each reads, redraws and writes one, and they share batches."""

import errno
from collections import deque
from collections.abc import Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

from zstgan.errors import ZstganError, explained
from zstgan.io.images import read_header
from zstgan.names import some_of
from zstgan.native import dismiss_threads, usable_cores
from zstgan.runtime.pipeline.measures import Measures, hardly_changed, measure_file
from zstgan.runtime.pipeline.plan import Output, Stamper, source_checksum_of
from zstgan.runtime.scene import Photo
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator

_PIXELS_PER_CORE = 32_000_000
_MOST_PIXELS_IN_FLIGHT = 32 * _PIXELS_PER_CORE
_QUEUED_PER_WORKER = 4
# A photo's outputs are cut into tasks, so that workers share them and an interruption waits for few.
_MOST_TASK_OUTPUTS = 64
_MOST_TASK_PIXELS = 64_000_000

Task = Sequence[Output]
"""Outputs of one photo, which is decoded and searched once for them all."""


class Ending(NamedTuple):
    written: dict[Output, Measures]
    cause: str | None
    """Why the rest were not. It is text, because an exception's traceback would keep the photo in memory."""


def run_photos(
    translator: Translator, outputs: Sequence[Output], settings: Mapping[Path, Settings], stamper: Stamper
) -> Generator[tuple[Task, Ending]]:
    """Yields each task in order, with how it ended. `settings` are by source."""
    if not outputs:
        return
    cores = workers = usable_cores()
    if translator.backend.device != "cpu":  # Those that wait for the GPU fill its next batch.
        workers += min(settings[outputs[0].source].batch_size, 64)
    most_pixels = min(cores * _PIXELS_PER_CORE, _MOST_PIXELS_IN_FLIGHT)
    source_count = len({output.source for output in outputs})
    in_flight: deque[tuple[Task, int, Future[Ending]]] = deque()
    pool = ThreadPoolExecutor(workers)
    try:
        for task, pixels in _tasks(outputs):
            while in_flight and (
                len(in_flight) == _QUEUED_PER_WORKER * workers
                or pixels + sum(held for _, held, _ in in_flight) > most_pixels
            ):
                oldest, _, work = in_flight.popleft()
                yield oldest, work.result()
            threads = max(1, cores // min(source_count, max(1, most_pixels // pixels)))
            own = replace(settings[task[0].source])  # A copy, so that its decoded mask goes with the task.
            work = pool.submit(_run, translator, task, own, stamper, threads)
            in_flight.append((task, pixels, work))
        for task, _, work in in_flight:
            yield task, work.result()
    finally:
        pool.shutdown(cancel_futures=True)


def _tasks(outputs: Sequence[Output]) -> Iterator[tuple[Task, int]]:
    """Each with its photo's pixel count."""
    for source, group in groupby(outputs, lambda output: output.source):
        width, height = header.size if (header := read_header(source)) else (1, 1)
        count = max(1, min(_MOST_TASK_OUTPUTS, _MOST_TASK_PIXELS // (width * height)))
        while task := list(islice(group, count)):
            yield task, width * height


def _run(translator: Translator, task: Task, settings: Settings, stamper: Stamper, threads: int) -> Ending:
    source, written, unchanged = task[0].source, {}, []
    try:
        scene = translator.scene(Photo.read(source), settings, threads)
        checksum = source_checksum_of(source, settings)
        jobs = ((scene, style) for output in task for style in output.spec.styles)
        results = (redrawn for _, redrawn in translator.redraw(jobs, settings, threads))
        for output in task:
            _, spec, path = output
            with explained(f"Cannot translate {source}: "):  # An engine may refuse one shape only.
                own = islice(results, len(spec.styles))
                images = [scene.image(redrawn, threads, spec.longest_side) for redrawn in own]
            dismiss_threads()  # Or every worker would keep a thread for each core.
            with naming_failure(path):
                if spec.folder and spec.typical and hardly_changed(scene.photo, Photo.read(images[0])):
                    unchanged.append(spec.target)
                    path.unlink(missing_ok=True)  # An earlier result, which was to be replaced.
                    continue
                spec.write(scene, images, path, stamper.stamp(checksum, spec), threads)
            written[output] = measure_file(translator, output, settings, threads)
    except MemoryError:  # The next photo may be smaller.
        return Ending(written, f"There is too little memory for {source}.")
    except ZstganError as error:
        return Ending(written, str(error))
    cause = f"Not labelled as {some_of(dict.fromkeys(unchanged))}: almost no pixel of {source} changed."
    return Ending(written, cause if unchanged else None)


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
