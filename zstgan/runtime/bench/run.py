"""Runs each backend in a process of its own, from host to host and from file to file."""

import multiprocessing
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

from zstgan.config import Record
from zstgan.errors import ZstganError, explained
from zstgan.extras import require_extra
from zstgan.io.images import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.native import core, usable_cores
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import Backend, Unavailable
from zstgan.runtime.backends.choice import BACKENDS, open_backend
from zstgan.runtime.backends.expected import Deviation
from zstgan.runtime.backends.sample import sample_inputs
from zstgan.runtime.bench.photos import write_photos
from zstgan.runtime.pipeline import OutputSpec, translate_files
from zstgan.runtime.settings import BATCH_SIZE, Settings
from zstgan.runtime.translator import Translator

BASELINE = "torch.compile"

_LEAST_CALLS = 5
_WARM_UP_CALLS = 5
"""Enough for a CUDA graph to be captured."""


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
    """Times of `redraw`, from host memory to host memory. Empty if the backend is not correct."""
    files_per_second: float | None = None
    """JPEGs read, segmented, redrawn and written each second, after a warm-up on a quarter of them."""
    finder_ms: float | None = None
    """The median for one crop, if the model has a segmenter and the backend is correct."""
    peak_megabytes: float
    """The host memory of a process that ran only this backend."""


class Benchmark(Record):
    model: str
    size: int
    threads: int
    instruction_set: str
    photos: int
    whole: bool
    """Whether the photos were redrawn with no search, since the model finds nothing in them."""
    measurements: tuple[Measurement, ...]
    unavailable: dict[str, str]
    """Why each other backend could not run, by name."""


class _Job(Record):
    folder: Path
    size: int
    batch_sizes: tuple[int, ...]
    seconds: float
    photos: tuple[Path, ...] = ()
    whole: bool = False


def bench(
    model: ModelFolder,
    reporter: Reporter,
    *,
    device: str = "auto",
    size: int | None = None,
    batch_size: int = BATCH_SIZE,
    seconds: float = 2.0,
    photos: int = 64,
    backends: Sequence[str] | None = None,
) -> Benchmark:
    """`seconds` is for each backend at each of the batch sizes 1 and `batch_size`, or as many as fit.

    By default, `backends` are all of them, and on a GPU the `BASELINE` too.
    """
    require_extra("train", "Checking the backends against PyTorch")
    from zstgan.nets.devices import choose_device

    known = [*(name for name in BACKENDS if name != "auto"), BASELINE]
    if unknown := [name for name in backends or () if name not in known]:
        raise ZstganError(f"There is no backend '{unknown[0]}' to time. Choose from: {', '.join(known)}.")
    reference = Translator(model, open_backend(model, "torch", "cpu"))
    reference.check(Settings(size=size))
    side = size or model.manifest.architecture.size
    with explained():
        side, _ = core.network_size((side, side), side, model.manifest.plan.stride)
    batch_size = max(1, min(batch_size, core.MOST_BATCH_PIXELS // side**2))
    expected = reference.backend.run("redraw", sample_inputs(model, 1, side))

    names = backends or (known if choose_device(device).type == "cuda" else known[:-1])
    measurements, unavailable = [], {}
    with tempfile.TemporaryDirectory() as folder:
        files = write_photos(Path(folder), photos)
        job = _Job(
            folder=model.path,
            size=side,
            batch_sizes=tuple(sorted({1, batch_size})),
            seconds=seconds,
            photos=tuple(files),
            whole=bool(files and not reference.would_redraw(files[0])),
        )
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
        photos=photos,
        whole=job.whole,
        measurements=tuple(measurements),
        unavailable=unavailable,
    )


def _measure(job: _Job, name: str, device: str, expected: Pixels) -> Measurement:
    model = ModelFolder.open(job.folder)
    backend = _open(model, name, device, job.batch_sizes[-1])

    def call(count: int, graph: str = "redraw") -> Callable[[], Pixels]:
        inputs = sample_inputs(model, count, job.size)
        return partial(backend.run, graph, inputs if graph == "redraw" else {"pixels": inputs["pixels"]})

    errors = np.abs(call(1)().astype(float) - expected)
    deviation = Deviation(float(errors.max()), float(np.sqrt(np.square(errors).mean())))
    # A GPU may multiply fp32 as TF32, which has fp16's digits.
    correct = deviation.suits("fp32" if backend.precision != "fp16" and backend.device == "cpu" else "fp16")
    timings = tuple(_time(call(count), count, job.seconds) for count in job.batch_sizes if correct)
    translator, finder_ms = Translator(model, backend), None
    if correct and translator.finds_subjects:
        finder_ms = _time(call(1, "finder"), 1, job.seconds).median_ms
    return Measurement(
        backend=name,
        device=backend.device,
        precision=backend.precision,
        levels_from_torch=int(deviation.largest),
        correct=correct,
        timings=timings,
        files_per_second=_time_files(translator, job) if correct and job.photos else None,
        finder_ms=finder_ms,
        peak_megabytes=_peak_megabytes(),
    )


def _open(model: ModelFolder, name: str, device: str, batch_size: int) -> Backend:
    if name != BASELINE:
        return open_backend(model, name, device)
    from zstgan.runtime.bench.baseline import open_baseline

    return open_baseline(model, device, batch_size)


def _time_files(translator: Translator, job: _Job) -> float:
    style = translator.style(name=translator.classes[0])
    settings = Settings(size=job.size, batch_size=job.batch_sizes[-1], whole=job.whole)

    def rate(photos: Sequence[Path]) -> float:
        with tempfile.TemporaryDirectory() as folder:
            out, began = Path(folder), time.perf_counter()
            if translator.backend.name == BASELINE:
                from zstgan.runtime.bench.baseline import translate_plainly

                translate_plainly(translator, photos, style, out, settings)
            else:
                sources = {photo: Path(photo.name) for photo in photos}
                translate_files(translator, sources, [OutputSpec(styles=(style,))], out, settings=settings)
            seconds = time.perf_counter() - began
            return len(list(out.glob("*.jpg"))) / seconds  # Failures do not count.

    rate(job.photos[: len(job.photos) // 4 + 1])
    return rate(job.photos)


def _time(call: Callable[[], object], count: int, seconds: float) -> Timing:
    for _warming in range(_WARM_UP_CALLS):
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
    """This process's peak resident memory. getrusage would include the parent's."""
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6
