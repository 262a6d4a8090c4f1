"""An export's graphs on ONNX Runtime."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from zstgan.driver import outdated_driver
from zstgan.errors import ZstganError
from zstgan.io.images import Pixels, to_signal
from zstgan.model.folder import ModelFolder
from zstgan.native import dismiss_threads, usable_cores
from zstgan.runtime.backends.expected import Graph
from zstgan.runtime.backends.forking import never_freed_in_children
from zstgan.runtime.backends.graphs import GraphBackend, best_for, exports_in, load_graph, open_export
from zstgan.runtime.backends.protocols import Floats, Inputs, Squares, Unavailable
from zstgan.runtime.backends.sample import sample_call
from zstgan.runtime.backends.steady import SteadyGraph
from zstgan.runtime.settings import BATCH_SIZE

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_ERRORS_ONLY = 3
_MOST_SESSIONS = 8
"""For one graph on a GPU. Each keeps the memory of its activations."""
_INSTALL_GPU_BUILD = (
    'pip uninstall --yes onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)


class OnnxGraph:
    def __init__(
        self, content: bytes, device: str = "cpu", weights: Mapping[str, Floats] | None = None
    ) -> None:
        """`weights` are those that the graph keeps outside itself, by their locations."""
        options = onnxruntime.SessionOptions()
        if weights:
            sizes = [values.nbytes for values in weights.values()]
            options.add_external_initializers_from_files_in_memory(
                list(weights), list(weights.values()), sizes
            )
        options.log_severity_level = _ERRORS_ONLY
        # Left to itself, it takes and pins every core of the machine, whichever this process may use.
        options.intra_op_num_threads = usable_cores()
        # Sessions take turns, and one that spins while it waits takes the cores from the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        cuda = {
            "device_id": int(device.partition(":")[2] or 0),
            "use_tf32": 0,
            "cudnn_conv_algo_search": "HEURISTIC",  # By default it times them all, for every new shape.
        }
        try:
            self._session = onnxruntime.InferenceSession(
                content,
                options,
                providers=[_CPU if device == "cpu" else (_CUDA, cuda)],
                enable_fallback=False,
            )
        except Exception as error:  # Its errors share no other base.
            raise Unavailable(f"ONNX Runtime cannot load the graph: {error}") from error
        never_freed_in_children(self._session)
        if device != "cpu" and _CUDA not in self._session.get_providers():  # Its core still falls back.
            raise Unavailable(f"ONNX Runtime cannot start on {device}. Run: {_INSTALL_GPU_BUILD}")
        self._device, self._ports = device, [port.name for port in self._session.get_inputs()]

    def __call__(self, inputs: Inputs) -> NDArray[Any]:
        used = {name: inputs[name] for name in self._ports}
        dismiss_threads()
        try:
            result: NDArray[Any] = self._session.run(None, used)[0]
        except Exception as error:
            raise ZstganError(f"ONNX Runtime failed on {self._device}: {error}") from error
        return result


def open_steady(content: bytes, device: str) -> Graph:
    """A session plans its convolutions again whenever the shape changes, so usual shapes get their own."""
    session = partial(OnnxGraph, content, device)
    return SteadyGraph(session(), session, BATCH_SIZE, _MOST_SESSIONS)


def open_onnx(model: ModelFolder, device: str) -> GraphBackend:
    exports = exports_in(model, "onnx")
    if device == "auto":
        with suppress(Unavailable):
            return open_onnx(model, "cuda")
        device = "cpu"
    name = best_for(device, exports)
    if device == "cpu":
        return open_export(model, name, device, OnnxGraph)
    if _CUDA not in onnxruntime.get_available_providers():
        raise Unavailable(
            f"The onnx backend needs onnxruntime-gpu, in place of onnxruntime, for {device}.\n"
            f"Run: {_INSTALL_GPU_BUILD}"
        )
    if advice := outdated_driver("onnxruntime-gpu", onnxruntime.cuda_version):
        raise Unavailable(advice)
    onnxruntime.preload_dlls()  # Or it misses the CUDA libraries that pip installed.
    backend = open_export(model, name, device, partial(open_steady, device=device))
    try:  # A missing cuDNN, or a GPU that it has no kernels for, shows only now.
        sample_call(model, backend, 1)()
    except ZstganError as error:
        raise Unavailable(str(error)) from error
    return backend


def open_on_cpu(model: ModelFolder, name: str) -> Graph:
    return load_graph(model, best_for("cpu", exports_in(model, "onnx")), name, OnnxGraph)


class OnnxStyleEncoders:
    """On the CPU: they run once for each target."""

    def __init__(self, model: ModelFolder) -> None:
        self._load = partial(open_on_cpu, model)

    @cached_property
    def _visual(self) -> Graph:
        return self._load("visual_encoder")

    @cached_property
    def _attribute(self) -> Graph:
        return self._load("attribute_encoder")

    def from_images(self, pixels: Pixels) -> Floats:
        return self._visual({"picture": to_signal(pixels)})

    def from_squares(self, squares: Squares) -> Floats:
        return self._visual(squares.inputs())

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats:
        return self._attribute({"description": descriptions, "noise": noise})
