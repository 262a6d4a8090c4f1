"""The CUDA runtime calls that the TensorRT backend needs: devices, streams, graphs and memory."""

import ctypes
import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from cuda.bindings import runtime as cudart
from numpy.typing import NDArray

from zstgan.driver import CAPTURE_LOCK
from zstgan.runtime.backends.backend import GpuUnusable


def _call(function: Any, *arguments: object) -> Any:
    status, *results = function(*arguments)
    if status != cudart.cudaError_t.cudaSuccess:
        raise GpuUnusable(f"CUDA failed in {function.__name__}: {status.name}.")
    return results[0] if results else None


@dataclass(frozen=True)
class Gpu:
    index: int
    name: str
    capability: tuple[int, int]

    @classmethod
    def find(cls, device: str) -> Self | None:
        """The GPU that auto, cuda or cuda:N means, if there is one and it has a driver."""
        index = int(device.partition(":")[2] or 0)
        status, count = cudart.cudaGetDeviceCount()
        if status != cudart.cudaError_t.cudaSuccess or index >= count:
            return None
        properties = _call(cudart.cudaGetDeviceProperties, index)
        return cls(index, properties.name.decode(), (properties.major, properties.minor))

    def select(self) -> None:
        """Makes it the calling thread's current device, on which new streams and memory are created."""
        _call(cudart.cudaSetDevice, self.index)


class Stream:
    def __init__(self) -> None:
        # A blocking one would lose its capture to other threads' work on the default stream.
        self.handle = int(_call(cudart.cudaStreamCreateWithFlags, cudart.cudaStreamNonBlocking))
        weakref.finalize(self, cudart.cudaStreamDestroy, self.handle)

    def wait(self) -> None:
        _call(cudart.cudaStreamSynchronize, self.handle)

    def capture(self, work: Callable[[], None]) -> Callable[[], None]:
        """Captures `work` without running it. Returns a function that replays it, or `work` on failure."""
        mode = cudart.cudaStreamCaptureMode.cudaStreamCaptureModeThreadLocal
        try:
            with CAPTURE_LOCK:
                _call(cudart.cudaStreamBeginCapture, self.handle, mode)
                try:
                    work()
                finally:
                    graph = _call(cudart.cudaStreamEndCapture, self.handle)
            executable = _call(cudart.cudaGraphInstantiate, graph, 0)
        except GpuUnusable:
            cudart.cudaGetLastError()  # Or the next kernel launch would report it.
            return work
        _call(cudart.cudaGraphDestroy, graph)
        weakref.finalize(self, cudart.cudaGraphExecDestroy, executable)
        return partial(_call, cudart.cudaGraphLaunch, executable, self.handle)


class DeviceMemory:
    def __init__(self, size: int) -> None:
        self.size, self.address = size, int(_call(cudart.cudaMalloc, size))
        weakref.finalize(self, cudart.cudaFree, self.address)


class Port(DeviceMemory):
    """A device buffer for up to `count` values of an input or output, with a pinned host buffer."""

    def __init__(self, count: int, dtype: type) -> None:
        super().__init__(count * np.dtype(dtype).itemsize)
        host = int(_call(cudart.cudaMallocHost, self.size))
        weakref.finalize(self, cudart.cudaFreeHost, host)
        memory = (ctypes.c_uint8 * self.size).from_address(host)
        self._pinned: NDArray[Any] = np.ctypeslib.as_array(memory).view(dtype)

    def upload(self, values: NDArray[Any], stream: Stream) -> None:
        pinned = self._pinned[: values.size]
        pinned[:] = values.reshape(-1)
        kind = cudart.cudaMemcpyKind.cudaMemcpyHostToDevice
        _call(cudart.cudaMemcpyAsync, self.address, pinned.ctypes.data, pinned.nbytes, kind, stream.handle)

    def download(self, shape: tuple[int, ...], stream: Stream) -> NDArray[Any]:
        pinned = self._pinned[: math.prod(shape)]
        kind = cudart.cudaMemcpyKind.cudaMemcpyDeviceToHost
        _call(cudart.cudaMemcpyAsync, pinned.ctypes.data, self.address, pinned.nbytes, kind, stream.handle)
        stream.wait()
        return pinned.reshape(shape).copy()
