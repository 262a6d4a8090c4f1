"""An export's graphs on ONNX Runtime."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, partial

import onnxruntime

from zstgan.io.pictures import Pixels, to_signal
from zstgan.model.folder import ModelFolder
from zstgan.native import dismiss_threads, usable_cores
from zstgan.runtime.backends.expected import Graph
from zstgan.runtime.backends.forking import never_freed_in_children
from zstgan.runtime.backends.graphs import GraphBackend, best_for, exports_in, load_graph
from zstgan.runtime.backends.protocols import Floats, Squares, Unavailable

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_ERRORS_ONLY = 3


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
        cuda = (_CUDA, {"device_id": int(device.partition(":")[2] or 0), "use_tf32": 0})
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, providers=[_CPU if device == "cpu" else cuda]
            )
        except Exception as error:  # Its errors share no other base.
            raise Unavailable(f"ONNX Runtime cannot load the graph: {error}") from error
        never_freed_in_children(self._session)
        if device != "cpu" and _CUDA not in self._session.get_providers():  # It falls back by itself.
            raise Unavailable(f"ONNX Runtime cannot start on {device}. Check its CUDA and cuDNN libraries.")

    def __call__(self, inputs: Mapping[str, Floats]) -> Floats:
        used = {port.name: inputs[port.name] for port in self._session.get_inputs()}
        dismiss_threads()
        result: Floats = self._session.run(None, used)[0]
        return result


def open_onnx(model: ModelFolder, device: str) -> GraphBackend:
    exports = exports_in(model, "onnx")
    if device == "auto":
        with suppress(Unavailable):
            return open_onnx(model, "cuda")
        device = "cpu"
    if device != "cpu" and _CUDA not in onnxruntime.get_available_providers():
        raise Unavailable(
            f"The onnx backend needs onnxruntime-gpu, in place of onnxruntime, for {device}.\n"
            "Run: pip uninstall --yes onnxruntime && pip install onnxruntime-gpu"
        )
    return GraphBackend(model, best_for(device, exports), device, partial(OnnxGraph, device=device))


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

    def from_pictures(self, pixels: Pixels) -> Floats:
        return self._visual({"picture": to_signal(pixels)})

    def from_squares(self, squares: Squares) -> Floats:
        return self._visual(squares.inputs())

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats:
        return self._attribute({"description": descriptions, "noise": noise})
