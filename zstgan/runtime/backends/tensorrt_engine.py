"""Runs one TensorRT engine.

A CUDA graph holds its context's state, so each steady shape has a context of its own. They share the memory.
"""

import hashlib
import math
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from zstgan.driver import graphs_are_on
from zstgan.errors import ZstganError
from zstgan.io.files import cache_folder, replacing
from zstgan.model.manifest import Engine
from zstgan.runtime.backends.backend import GpuUnusable, Inputs
from zstgan.runtime.backends.gpu import DeviceMemory, Port, Stream
from zstgan.runtime.backends.steady import sides_of
from zstgan.runtime.backends.tensorrt_install import TensorRT


class LoadedEngine:
    """A deserialised engine, with buffers for the largest inputs that it takes."""

    def __init__(self, content: bytes, tensorrt: TensorRT, limits: Engine) -> None:
        assert tensorrt.gpu is not None  # Without a driver, TensorRT crashes instead of failing.
        self.gpu, self.tensorrt, self.limits = tensorrt.gpu, tensorrt, limits
        self.gpu.select()
        self._runtime = tensorrt.api.Runtime(tensorrt.logger)
        self._engine = engine = self._loaded(self._runtime.deserialize_cuda_engine(content))
        self.stream, self._scratch = Stream(), DeviceMemory(max(engine.device_memory_size_v2, 1))
        self._kernels = self._open_kernel_cache(content) if tensorrt.is_rtx else None
        self._configs: list[Any] = []

        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self.inputs = [name for name in names if name != "output"]
        largest = {name: tuple(engine.get_tensor_profile_shape(name, 0)[2]) for name in self.inputs}
        self.most_rows: int = largest[self.inputs[0]][0]
        probe = self.new_context(captures_itself=False)
        for name, shape in largest.items():
            probe.set_input_shape(name, shape)
        self.ports = {
            name: Port(
                math.prod(probe.get_tensor_shape(name)), tensorrt.api.nptype(engine.get_tensor_dtype(name))
            )
            for name in names
        }

    def new_context(self, *, captures_itself: bool) -> Any:
        """`captures_itself` turns on TensorRT-RTX's own CUDA graphs. TensorRT ignores it."""
        api = self.tensorrt.api
        settings = shared_memory = api.ExecutionContextAllocationStrategy.USER_MANAGED
        if self._kernels is not None:
            settings = self._engine.create_runtime_config()
            settings.set_execution_context_allocation_strategy(shared_memory)
            settings.set_runtime_cache(self._kernels)
            if captures_itself:
                settings.cuda_graph_strategy = api.CudaGraphStrategy.WHOLE_GRAPH_CAPTURE
            self._configs.append(settings)  # It must outlive its context.
        context = self._loaded(self._engine.create_execution_context(settings))
        context.set_device_memory(self._scratch.address, self._scratch.size)
        return context

    def _loaded(self, part: Any) -> Any:
        if part is None:
            raise GpuUnusable(
                f"{self.tensorrt.machine} cannot load the engine. Export again with `tensorrt=True`."
            )
        return part

    def _open_kernel_cache(self, content: bytes) -> Any:
        """TensorRT-RTX compiles its kernels as it runs. It refuses a cache that is damaged or out of date."""
        path = (
            cache_folder() / "tensorrt-rtx" / f"{hashlib.sha256(content).hexdigest()}-{self.gpu.index}.cache"
        )
        config = self._engine.create_runtime_config()
        kernels = config.create_runtime_cache()
        with suppress(OSError):
            kernels.deserialize(path.read_bytes())
        weakref.finalize(self, _save_kernels, kernels, path, config)
        return kernels


def _save_kernels(kernels: Any, path: Path, _their_maker: Any) -> None:
    """A cache that cannot be written costs only time."""
    with suppress(OSError):
        if (content := kernels.serialize()) is not None:
            with replacing(path) as scratch:
                scratch.write_bytes(bytes(content))


def check_sides(inputs: Inputs, limits: Engine) -> None:
    if (side := max(sides_of(inputs))) > limits.max_size:
        raise ZstganError(
            f"The networks would run at a side of {side}, and the engines take up to {limits.max_size}. "
            f"Export again with `tensorrt=True` and `max_size={side}`."
        )


class Context:
    def __init__(self, engine: LoadedEngine, *, for_one_shape: bool) -> None:
        engine.gpu.select()
        graphed, is_rtx = for_one_shape and graphs_are_on(), engine.tensorrt.is_rtx
        # TensorRT-RTX swaps in better kernels as it compiles them, which a capture of ours would miss.
        self._context, self._captures = engine.new_context(captures_itself=graphed), graphed and not is_rtx
        self._engine = engine
        self._replay: Callable[[], None] | None = None
        for name, port in engine.ports.items():
            self._context.set_tensor_address(name, port.address)

    def __call__(self, inputs: Inputs) -> NDArray[Any]:
        engine = self._engine
        engine.gpu.select()
        if self._replay is None:
            self._set_shapes(inputs)
        for name in engine.inputs:
            engine.ports[name].upload(inputs[name], engine.stream)
        (self._replay or self._enqueue)()
        output = engine.ports["output"].download(
            tuple(self._context.get_tensor_shape("output")), engine.stream
        )
        if self._captures and self._replay is None:  # After one run, in which TensorRT adapts to the shape.
            self._replay = engine.stream.capture(self._enqueue)
        return output

    def _set_shapes(self, inputs: Inputs) -> None:
        check_sides(inputs, self._engine.limits)
        for name in self._engine.inputs:
            if not self._context.set_input_shape(name, inputs[name].shape):
                raise ZstganError(f"The engine does not take a {name} of shape {inputs[name].shape}.")

    def _enqueue(self) -> None:
        if not self._context.execute_async_v3(self._engine.stream.handle):
            raise GpuUnusable("TensorRT could not run the engine; its own message is above.")
