"""Runs what was exported against PyTorch's outputs."""

import statistics
import timeit
from collections.abc import Mapping
from functools import partial

from zstgan.errors import ZstganError
from zstgan.model.manifest import Export
from zstgan.reporting import Reporter
from zstgan.runtime.backends.expected import LEAST_DECIBELS, MOST_LEVELS, Cases, Deviation
from zstgan.runtime.backends.exports import Loader

_ROW = "  {:<18}{:<19}{:>8}  {:<23}{:>8}"
HEADINGS = _ROW.format("format", "graph", "MB", "error", "ms")


def verify(
    export: Export, graphs: Mapping[str, bytes], load: Loader | None, cases: Cases, reporter: Reporter
) -> Export:
    """Reports each graph's error, and returns `export` with its status. With no `load`, none is run."""
    for name, content in graphs.items():
        start = (f"{export.format} {export.precision}", name, f"{len(content) / 1e6:.1f}")
        if load is None:
            reporter.say(_ROW.format(*start, export.status, "").rstrip())
            continue
        graph = load(content)
        deviation = Deviation.measure(graph, cases[name])
        if not deviation.suits(export.precision):
            limit = f"{MOST_LEVELS:g} level" if export.precision == "fp32" else f"{LEAST_DECIBELS:g} dB"
            raise ZstganError(
                f"The {export.format} {name} in {export.precision} differs from PyTorch: {deviation}, "
                f"against a limit of {limit}. Nothing was written."
            )
        seconds = timeit.repeat(partial(graph, cases[name][0].inputs), number=1, repeat=3)
        reporter.say(_ROW.format(*start, str(deviation), f"{1000 * statistics.median(seconds):.2f}"))
    return export if load is None else export.model_copy(update={"status": "checked"})
