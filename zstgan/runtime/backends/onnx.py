"""An export's graphs, or a custom generator's, on ONNX Runtime."""

from functools import partial

import onnxruntime

from zstgan.driver import outdated_driver
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import CUSTOM_GRAPH_ROLE
from zstgan.runtime.backends.backend import Backend, GpuUnusable, Graph, Unavailable
from zstgan.runtime.backends.exports import best_for, exports_in
from zstgan.runtime.backends.native import load_on_cpu, open_export
from zstgan.runtime.backends.onnx_session import CUDA, INSTALL_GPU_BUILD, OnnxGraph
from zstgan.runtime.backends.steady import SteadyGraph
from zstgan.runtime.settings import BATCH_SIZE

_MOST_SESSIONS = 8
"""The limit for one graph on a GPU, since each session keeps the memory of its activations."""


def open_steady(content: bytes, device: str) -> Graph:
    """Gives each frequent shape its own session, since a session plans again when the shape changes."""
    session = partial(OnnxGraph, content, device)
    return SteadyGraph(session(), session, BATCH_SIZE, _MOST_SESSIONS)


def open_onnx(model: ModelFolder, device: str) -> Backend:
    open_graph = OnnxGraph if device == "cpu" else partial(open_steady, device=device)
    if model.has(CUSTOM_GRAPH_ROLE) and not model.manifest.exports:
        _check_device(device)
        redraw = open_graph(model.file(CUSTOM_GRAPH_ROLE).read_bytes())
        on_cpu = partial(load_on_cpu, model, may_round=False)
        return Backend("onnx", device, "fp32", lambda name: redraw if name == "redraw" else on_cpu(name))
    name = best_for(device, exports_in(model, "onnx"))
    _check_device(device)
    return open_export(model, name, device, open_graph)


def _check_device(device: str) -> None:
    if device == "cpu":
        return
    if CUDA not in onnxruntime.get_available_providers():
        raise Unavailable(
            f"The onnx backend needs onnxruntime-gpu, in place of onnxruntime, for {device}.\n"
            f"Run: {INSTALL_GPU_BUILD}"
        )
    if advice := outdated_driver("onnxruntime-gpu", onnxruntime.cuda_version):
        raise GpuUnusable(advice)
    onnxruntime.preload_dlls()  # Or it misses the CUDA libraries that pip installed.
