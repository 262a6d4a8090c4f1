"""The little of the CUDA runtime that TensorRT needs around it, with no torch."""

import weakref
from dataclasses import dataclass
from typing import Any, Self

from cuda.bindings import runtime as cudart

from zstgan.errors import ZstganError
from zstgan.runtime.backends.protocols import Floats


def _call(function: Any, *arguments: object) -> Any:
    status, *results = function(*arguments)
    if status != cudart.cudaError_t.cudaSuccess:
        raise ZstganError(f"CUDA failed in {function.__name__}: {status.name}.")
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
        """For the calling thread."""
        _call(cudart.cudaSetDevice, self.index)

    def stream(self) -> "Stream":
        self.select()
        return Stream()

    def allocate(self, size: int) -> "Buffer":
        self.select()
        return Buffer(size)


class Stream:
    def __init__(self) -> None:
        self.handle = int(_call(cudart.cudaStreamCreate))
        weakref.finalize(self, cudart.cudaStreamDestroy, self.handle)

    def wait(self) -> None:
        _call(cudart.cudaStreamSynchronize, self.handle)


class Buffer:
    """Device memory. Arrays that go in and out are dense."""

    def __init__(self, size: int) -> None:
        self.size, self.address = size, int(_call(cudart.cudaMalloc, size))
        weakref.finalize(self, cudart.cudaFree, self.address)

    def upload(self, values: Floats, stream: Stream) -> None:
        kind = cudart.cudaMemcpyKind.cudaMemcpyHostToDevice
        _call(cudart.cudaMemcpyAsync, self.address, values.ctypes.data, values.nbytes, kind, stream.handle)

    def download(self, values: Floats, stream: Stream) -> None:
        kind = cudart.cudaMemcpyKind.cudaMemcpyDeviceToHost
        _call(cudart.cudaMemcpyAsync, values.ctypes.data, self.address, values.nbytes, kind, stream.handle)
        stream.wait()
