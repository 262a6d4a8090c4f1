"""One graph on ONNX Runtime."""

from collections.abc import Mapping
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.native import dismiss_threads, usable_cores
from zstgan.runtime.backends.backend import Floats, GpuUnusable, Inputs, Unavailable
from zstgan.runtime.backends.forking import never_freed_in_children

_CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_ERRORS_ONLY = 3
INSTALL_GPU_BUILD = (
    'pip uninstall --yes onnxruntime onnxruntime-gpu && pip install "onnxruntime-gpu[cuda,cudnn]"'
)


class OnnxGraph:
    def __init__(
        self, content: bytes, device: str = "cpu", weights: Mapping[str, Floats] | None = None
    ) -> None:
        """`weights` are the graph's external initializers, keyed by location."""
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
                providers=[_CPU if device == "cpu" else (CUDA, cuda)],
                enable_fallback=False,
            )
        except Exception as error:  # Its errors share no other base.
            raise (Unavailable if device == "cpu" else GpuUnusable)(
                f"ONNX Runtime cannot load the graph: {error}"
            ) from error
        never_freed_in_children(self._session)
        if device != "cpu" and CUDA not in self._session.get_providers():  # It can fall back silently.
            raise GpuUnusable(f"ONNX Runtime cannot start on {device}. Run: {INSTALL_GPU_BUILD}")
        self._device, self._ports = device, [port.name for port in self._session.get_inputs()]

    def __call__(self, inputs: Inputs) -> NDArray[Any]:
        used = {name: inputs[name] for name in self._ports}
        dismiss_threads()
        try:
            result: NDArray[Any] = self._session.run(None, used)[0]
        except Exception as error:
            kind = ZstganError if self._device == "cpu" else GpuUnusable
            raise kind(f"ONNX Runtime failed on {self._device}: {error}") from error
        return result
