"""Checks and times each backend that a model can use on this machine."""

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from zstgan.config import Record
from zstgan.errors import ZstganError
from zstgan.extras import require_extra
from zstgan.io.pictures import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.native import core, usable_cores
from zstgan.reporting import Reporter
from zstgan.runtime.backends.choice import BACKENDS, open_backend
from zstgan.runtime.backends.expected import Deviation
from zstgan.runtime.backends.protocols import Backend, Squares, Unavailable
from zstgan.runtime.framing import MOST_BATCH_PIXELS
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator

_LEAST_CALLS = 5


class Timing(Record):
    batch_size: int
    pictures_per_second: float
    median_ms: float
    p95_ms: float


class Measurement(Record):
    backend: str
    device: str
    precision: str
    levels_from_torch: int
    """The largest difference from PyTorch on the CPU."""
    correct: bool
    timings: tuple[Timing, ...]
    """Of whole calls, from pixels to pixels. A backend that is not correct has none."""
    finder_ms: float | None = None
    """The median for one square, if the model has a finder and the backend is correct."""
    peak_megabytes: float
    """The host memory of a process that ran only this backend."""


class Benchmark(Record):
    model: str
    size: int
    threads: int
    instruction_set: str
    measurements: tuple[Measurement, ...]
    unavailable: dict[str, str]
    """Why, by the backend's name."""


class _Job(Record):
    folder: Path
    size: int
    batch_sizes: tuple[int, ...]
    seconds: float

    def pictures(self, count: int) -> Pixels:
        """Smooth and random."""
        coarse = np.random.default_rng(0).integers(0, 256, (count, 16, 16, 3), dtype=np.uint8)
        return np.stack([core.resize(picture, (self.size, self.size), threads=1) for picture in coarse])

    def call(self, backend: Backend, count: int) -> Callable[[], Pixels]:
        """Redraws `count` pictures in the first stored style. Subjects fill their squares."""
        model, pictures = ModelFolder.open(self.folder), self.pictures(count)
        architecture, styles = model.manifest.architecture, next(iter(model.class_styles.values()))[None]
        if not architecture.finds_subjects:
            return partial(backend.redraw, pictures, styles)
        parts, side = architecture.parts, self.size // 8
        shares = np.full((count, parts, side, side), 1 / parts, np.float32)
        squares = Squares(pictures, np.ones(pictures.shape[:3], np.float32), shares)
        return partial(backend.redraw_subjects, squares, styles, architecture.keep)


def bench(
    model: ModelFolder,
    reporter: Reporter,
    *,
    device: str = "auto",
    size: int | None = None,
    batch_size: int = 16,
    seconds: float = 2.0,
) -> Benchmark:
    """`seconds` is for each backend at each of the batch sizes 1 and `batch_size`, or as many as fit."""
    require_extra("train", "Checking the backends against PyTorch", only="torch")
    reference = Translator(model, open_backend(model, "torch", "cpu"))
    reference.framing.check(Settings(size=size))
    side = size or model.manifest.architecture.size
    try:
        side, _ = core.network_size((side, side), side, model.manifest.plan.stride)
    except ValueError as error:
        raise ZstganError(str(error)) from error
    batch_size = max(1, min(batch_size, MOST_BATCH_PIXELS // side**2))
    job = _Job(folder=model.path, size=side, batch_sizes=tuple(sorted({1, batch_size})), seconds=seconds)
    expected = job.call(reference.backend, 1)()

    names = [name for name in BACKENDS if name != "auto"]
    measurements, unavailable = [], {}
    for index, name in enumerate(names):
        reporter.progress("Timing", index / len(names), detail=name)
        # A fresh process for each, so that no other's memory or spinning threads count against it.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            try:
                measurements.append(process.submit(_measure, job, name, device, expected).result())
            except Unavailable as error:
                unavailable[name] = str(error)
    reporter.progress("Timing", 1)
    return Benchmark(
        model=str(model.path),
        size=side,
        threads=usable_cores(),
        instruction_set=core.instruction_set(),
        measurements=tuple(measurements),
        unavailable=unavailable,
    )


def _measure(job: _Job, name: str, device: str, expected: Pixels) -> Measurement:
    model = ModelFolder.open(job.folder)
    backend = open_backend(model, name, device)
    errors = np.abs(job.call(backend, 1)().astype(float) - expected)
    deviation = Deviation(float(errors.max()), float(np.sqrt(np.square(errors).mean())))
    precision = getattr(backend, "precision", "fp32")
    # A GPU may multiply fp32 as TF32, which has fp16's digits.
    correct = deviation.suits("fp32" if (precision, backend.device) == ("fp32", "cpu") else "fp16")
    finder_ms = None
    if correct and model.manifest.architecture.finds_subjects:
        finder_ms = _time(partial(backend.open_finder(), job.pictures(1)), 1, job.seconds).median_ms
    return Measurement(
        backend=name,
        device=backend.device,
        precision=precision,
        levels_from_torch=int(deviation.largest),
        correct=correct,
        timings=tuple(
            _time(job.call(backend, count), count, job.seconds) for count in job.batch_sizes if correct
        ),
        finder_ms=finder_ms,
        peak_megabytes=_peak_megabytes(),
    )


def _time(call: Callable[[], object], count: int, seconds: float) -> Timing:
    for _warming in range(3):
        call()
    calls: list[float] = []
    end = time.perf_counter() + seconds
    while (began := time.perf_counter()) < end or len(calls) < _LEAST_CALLS:
        call()
        calls.append(time.perf_counter() - began)
    median, p95 = 1000 * np.percentile(calls, [50, 95])
    rate = count * len(calls) / sum(calls)
    return Timing(batch_size=count, pictures_per_second=rate, median_ms=median, p95_ms=p95)


def _peak_megabytes() -> float:
    """getrusage would give the parent's peak, which a process inherits."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
