"""An export's graphs on ONNX Runtime."""

from functools import partial

import onnxruntime

from zstgan.driver import outdated_driver
from zstgan.model.folder import ModelFolder
from zstgan.runtime.backends.backend import Backend, GpuUnusable, Graph, Unavailable
from zstgan.runtime.backends.exports import best_for, exports_in
from zstgan.runtime.backends.native import open_export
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
    name = best_for(device, exports_in(model, "onnx"))
    if device == "cpu":
        return open_export(model, name, device, OnnxGraph)
    if CUDA not in onnxruntime.get_available_providers():
        raise Unavailable(
            f"The onnx backend needs onnxruntime-gpu, in place of onnxruntime, for {device}.\n"
            f"Run: {INSTALL_GPU_BUILD}"
        )
    if advice := outdated_driver("onnxruntime-gpu", onnxruntime.cuda_version):
        raise GpuUnusable(advice)
    onnxruntime.preload_dlls()  # Or it misses the CUDA libraries that pip installed.
    return open_export(model, name, device, partial(open_steady, device=device))
