"""Checks and times each backend that a model can use on this machine."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from zstgan.config import Record
from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.native import core, usable_cores
from zstgan.pictures import Pixels
from zstgan.reporting import Reporter
from zstgan.runtime.backend import BACKENDS, Backend, Floats, Unavailable, open_backend
from zstgan.runtime.expected import Deviation
from zstgan.runtime.translator import MOST_BATCH_PIXELS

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

    def inputs(self, count: int) -> tuple[Pixels, Floats]:
        """Smooth random pictures, and the first stored style."""
        coarse = np.random.default_rng(0).integers(0, 256, (count, 16, 16, 3), dtype=np.uint8)
        pixels = np.stack([core.resize(picture, (self.size, self.size), threads=1) for picture in coarse])
        return pixels, next(iter(ModelFolder.open(self.folder).class_styles.values()))[None]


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
    side = size or model.manifest.architecture.size
    try:
        side, _ = core.network_size((side, side), side, model.manifest.plan.stride)
    except ValueError as error:
        raise ZstganError(str(error)) from error
    batch_size = max(1, min(batch_size, MOST_BATCH_PIXELS // side**2))
    job = _Job(folder=model.path, size=side, batch_sizes=tuple(sorted({1, batch_size})), seconds=seconds)
    expected = open_backend(model, "torch", "cpu").redraw(*job.inputs(1))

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
    backend = open_backend(ModelFolder.open(job.folder), name, device)
    errors = np.abs(backend.redraw(*job.inputs(1)).astype(float) - expected)
    deviation = Deviation(float(errors.max()), float(np.sqrt(np.square(errors).mean())))
    precision = getattr(backend, "precision", "fp32")
    # A GPU may multiply fp32 as TF32, which has fp16's digits.
    correct = deviation.suits("fp32" if (precision, backend.device) == ("fp32", "cpu") else "fp16")
    return Measurement(
        backend=name,
        device=backend.device,
        precision=precision,
        levels_from_torch=int(deviation.largest),
        correct=correct,
        timings=tuple(_time(backend, job, count) for count in job.batch_sizes if correct),
        peak_megabytes=_peak_megabytes(),
    )


def _time(backend: Backend, job: _Job, count: int) -> Timing:
    inputs = job.inputs(count)
    for _warming in range(3):
        backend.redraw(*inputs)
    calls: list[float] = []
    end = time.perf_counter() + job.seconds
    while (began := time.perf_counter()) < end or len(calls) < _LEAST_CALLS:
        backend.redraw(*inputs)
        calls.append(time.perf_counter() - began)
    median, p95 = 1000 * np.percentile(calls, [50, 95])
    rate = count * len(calls) / sum(calls)
    return Timing(batch_size=count, pictures_per_second=rate, median_ms=median, p95_ms=p95)


def _peak_megabytes() -> float:
    """getrusage would give the parent's peak, which a process inherits."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
