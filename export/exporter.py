"""Converts a model's networks to each format, and checks them. Nothing is converted that is there already."""

import statistics
import timeit
from collections.abc import Callable, Collection, Mapping
from functools import cache, cached_property, partial
from typing import Literal

from zstgan.errors import ZstganError
from zstgan.export.destination import Destination
from zstgan.export.networks import Network, load_networks
from zstgan.export.onnx import to_onnx
from zstgan.export.tensorrt import to_tensorrt
from zstgan.export.torchscript import to_torchscript
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Engine, Export, Precision
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import GPU_GRAPHS
from zstgan.runtime.backends.expected import (
    FP16_DECIBELS,
    LEAST_DECIBELS,
    MOST_LEVELS,
    Cases,
    Deviation,
    read_cases,
    write_cases,
)
from zstgan.runtime.backends.exports import Loader
from zstgan.runtime.backends.onnx_session import OnnxGraph
from zstgan.runtime.backends.tensorrt import open_engine
from zstgan.runtime.backends.tensorrt_install import TensorRT
from zstgan.runtime.backends.torchscript import open_script

_ROW = "  {:<18}{:<19}{:>8}  {:<23}{:>8}"
HEADINGS = _ROW.format("format", "graph", "MB", "error", "ms")


class Exporter:
    def __init__(self, source: ModelFolder, destination: Destination, reporter: Reporter) -> None:
        self._source, self._destination, self._reporter = source, destination, reporter
        # Engines for a shipped export need no networks, and so no backbone from the hub.
        self._is_shipped = bool(source.manifest.exports and destination.precisions)
        stored = read_cases(destination.read("expected")) if destination.has("expected") else {}
        if not stored or not (self._is_shipped or "redraw" in stored):
            cases = {name: network.cases() for name, network in self._networks.items()}
            destination.add("expected", "expected.safetensors", write_cases(cases))
        self._cases = read_cases(destination.read("expected"))
        self._new_onnx = cache(lambda name, precision: to_onnx(self._networks[name].at(precision)))
        self._script = cache(lambda name, precision: to_torchscript(self._networks[name].at(precision)))

    @cached_property
    def _networks(self) -> dict[str, Network]:
        return load_networks(self._source)

    def add_onnx(self, choice: Precision | Literal["auto"]) -> list[Precision]:
        """Returns the precisions that it added. The last is the best for a GPU."""
        held = self._destination.precisions
        wanted: set[Precision] = (
            {choice} if choice != "auto" else held if self._is_shipped else {"fp32", *held}
        )
        precisions = sorted(wanted, reverse=True)
        for precision in precisions:
            in_fp32 = self._left_in_fp32(precision) if choice == "auto" or self._is_shipped else ()
            self._add(Export(format="onnx", precision=precision), self._onnx, OnnxGraph, in_fp32)
        if choice == "auto" and not self._is_shipped and "fp16" not in held and self._adds_fp16():
            precisions.append("fp16")
        return precisions

    def add_torchscript(self, precision: Precision) -> None:
        export = Export(format="torchscript", precision=precision)
        self._add(export, self._script, open_script, self._left_in_fp32(precision))

    def add_tensorrt(self, precision: Precision, tensorrt: TensorRT, engine: Engine) -> None:
        def build(name: str, precision: Precision) -> bytes:
            graph = self._destination.read(f"onnx-{precision}/{name}")
            return to_tensorrt(name, graph, tensorrt, engine, self._source.manifest)

        if tensorrt.gpu is not None:
            tensorrt.gpu.select()
        load = partial(open_engine, tensorrt=tensorrt, limits=engine) if tensorrt.can_run else None
        self._add(Export(format="tensorrt", precision=precision, engine=engine), build, load)

    def _adds_fp16(self) -> bool:
        """Adds fp16 for the `GPU_GRAPHS` that are accurate enough in it. Returns whether it added any."""
        halved = set()
        for name in filter(self._cases.__contains__, GPU_GRAPHS):
            deviation = Deviation.measure(OnnxGraph(self._onnx(name, "fp16")), self._cases[name])
            if deviation.decibels >= FP16_DECIBELS:
                halved.add(name)
                continue
            self._reporter.say(f"  The {name} graph stays fp32: fp16 gives {deviation.decibels:.1f} dB.")
            if name == "redraw":
                return False
        self._add(Export(format="onnx", precision="fp16"), self._onnx, OnnxGraph, self._cases.keys() - halved)
        return True

    def _onnx(self, name: str, precision: Precision) -> bytes:
        role = f"onnx-{precision}/{name}"
        if self._destination.has(role) and not self._is_left_in_fp32(name, precision):
            return self._destination.read(role)
        return self._new_onnx(name, precision)

    def _left_in_fp32(self, precision: Precision) -> list[str]:
        return [name for name in self._cases if self._is_left_in_fp32(name, precision)]

    def _is_left_in_fp32(self, name: str, precision: Precision) -> bool:
        roles = f"onnx-{precision}/{name}", f"onnx-fp32/{name}"
        both_there = precision != "fp32" and all(map(self._destination.has, roles))
        return both_there and self._destination.read(roles[0]) == self._destination.read(roles[1])

    def _add(
        self,
        export: Export,
        convert: Callable[[str, Precision], bytes],
        load: Loader | None,
        in_fp32: Collection[str] = (),
    ) -> None:
        """The graphs `in_fp32` are those of the fp32 export."""
        task, graphs = f"Exporting to {export.format}", {}
        for done, name in enumerate(self._cases):
            self._reporter.progress(task, done / len(self._cases), detail=name)
            graphs[name] = convert(name, "fp32" if name in in_fp32 else export.precision)
        self._reporter.progress(task, 1)
        own = {name: content for name, content in graphs.items() if name not in in_fp32}
        self._destination.add_export(verify(export, own, load, self._cases, self._reporter), graphs, in_fp32)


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
