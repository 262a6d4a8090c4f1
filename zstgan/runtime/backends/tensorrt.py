"""An export's engines on TensorRT or TensorRT-RTX."""

import threading
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Engine
from zstgan.runtime.backends.graphs import GraphBackend, best_for, export_command, exports_in
from zstgan.runtime.backends.protocols import Floats, Unavailable
from zstgan.runtime.backends.tensorrt_install import TensorRT

if TYPE_CHECKING:
    from zstgan.runtime.backends.gpu import Buffer


def open_tensorrt(model: ModelFolder, device: str) -> GraphBackend:
    exports = exports_in(model, "tensorrt")
    if device == "cpu":
        raise Unavailable("The tensorrt backend runs on a GPU, not on the cpu.")
    tensorrt = TensorRT.find(device)
    engines = {name: export.engine for name, export in exports.items() if export.engine is not None}
    fitting = {name: exports[name] for name in engines if engines[name].machine == tensorrt.machine}
    if not fitting:
        built = " and ".join(sorted({engine.machine for engine in engines.values()}))
        rebuild = export_command(
            model, "tensorrt", "--precision", exports[best_for("cuda", exports)].precision
        )
        raise Unavailable(
            f"The engines in {model.path} are for {built}, but this is {tensorrt.machine}.\n"
            f"Build them here: {rebuild}"
        )
    if tensorrt.gpu is None or not tensorrt.can_run:
        found = "no such GPU" if tensorrt.gpu is None else tensorrt.gpu.name
        raise Unavailable(f"The engines in {model.path} are for {tensorrt.machine}, but CUDA finds {found}.")
    name = best_for("cuda", fitting)
    load = partial(TensorRTGraph, tensorrt=tensorrt, limits=engines[name])
    return GraphBackend(model, name, f"cuda:{tensorrt.gpu.index}", load)


def within_profile(inputs: Mapping[str, Floats], limits: Engine) -> list[dict[str, Floats]]:
    """`inputs` as dense batches that the engine takes."""
    side = max(max(values.shape[2:], default=0) for values in inputs.values())
    if side > limits.max_size:
        raise ZstganError(
            f"The networks would run at a side of {side}, and the engines take up to {limits.max_size}. "
            f"Export again with `tensorrt=True` and `max_size={side}`."
        )
    count, step = len(next(iter(inputs.values()))), limits.max_batch
    return [
        {
            name: np.ascontiguousarray(values[start : start + step], np.float32)
            for name, values in inputs.items()
        }
        for start in range(0, count, step)
    ]


class TensorRTGraph:
    def __init__(self, content: bytes, tensorrt: TensorRT, limits: Engine) -> None:
        assert tensorrt.gpu is not None  # Without a driver, TensorRT crashes instead of failing.
        self._gpu, self._limits, self._turn = tensorrt.gpu, limits, threading.Lock()
        self._gpu.select()
        self._runtime = tensorrt.api.Runtime(tensorrt.logger)
        self._engine = self._runtime.deserialize_cuda_engine(content)
        self._context = None if self._engine is None else self._engine.create_execution_context()
        if self._context is None:
            raise Unavailable(
                f"{tensorrt.machine} cannot load the engine. Export again with `tensorrt=True`."
            )
        self._ports = [self._engine.get_tensor_name(index) for index in range(self._engine.num_io_tensors)]
        self._stream = self._gpu.stream()
        self._buffers: dict[str, Buffer] = {}

    def __call__(self, inputs: Mapping[str, Floats]) -> Floats:
        inputs = {name: inputs[name] for name in self._ports if name != "output"}
        with self._turn:
            self._gpu.select()
            return np.concatenate([self._run(batch) for batch in within_profile(inputs, self._limits)])

    def _run(self, inputs: Mapping[str, Floats]) -> Floats:
        context = self._context
        assert context is not None
        for name, values in inputs.items():
            if not context.set_input_shape(name, values.shape):
                raise ZstganError(f"The engine does not take a {name} of shape {values.shape}.")
        output = np.empty(tuple(context.get_tensor_shape("output")), np.float32)
        for name, values in {**inputs, "output": output}.items():
            if name not in self._buffers or self._buffers[name].size < values.nbytes:
                self._buffers[name] = self._gpu.allocate(values.nbytes)
                context.set_tensor_address(name, self._buffers[name].address)
        for name, values in inputs.items():
            self._buffers[name].upload(values, self._stream)
        if not context.execute_async_v3(self._stream.handle):
            raise ZstganError("TensorRT could not run the engine; its own message is above.")
        self._buffers["output"].download(output, self._stream)
        return output
