"""Helpers for launching CUDA kernels: torch's current stream, and checked addresses of dense tensors."""

import importlib.util
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

IS_BUILT = importlib.util.find_spec("zstgan._cuda") is not None
if IS_BUILT:
    from zstgan import _cuda as kernels

__all__ = ["DTYPES", "IS_BUILT", "device_problem", "element_type", "floats", "kernels", "like", "queue"]

DTYPES = {torch.float32: "float32", torch.float16: "float16", torch.bfloat16: "bfloat16"}


def device_problem(device: torch.device) -> str:
    """Why the kernels cannot run on `device`, such as a driver older than their nvcc. Empty if they can."""
    with queue(device):
        return kernels.device_problem()


@contextmanager
def queue(device: torch.device) -> Iterator["kernels.Queue"]:
    multiprocessors = torch.cuda.get_device_properties(device).multi_processor_count
    with torch.cuda.device(device):
        yield kernels.Queue(torch.cuda.current_stream(device).cuda_stream, multiprocessors)


def element_type(x: Tensor) -> "kernels.ElementType":
    return kernels.ElementType.__members__[DTYPES[x.dtype]]


def like(name: str, tensor: Tensor, x: Tensor) -> int:
    """The address of `tensor`, which must have the shape, type and device of `x`."""
    return _address(name, tensor, x.shape, x.dtype, x.device)


def floats(name: str, tensor: Tensor, shape: Sequence[int], x: Tensor) -> int:
    """The address of `tensor`, which must be fp32, of that shape and on the device of `x`."""
    return _address(name, tensor, shape, torch.float32, x.device)


def _address(
    name: str, tensor: Tensor, shape: Sequence[int], dtype: torch.dtype, device: torch.device
) -> int:
    if tensor.shape != shape:
        raise ValueError(f"{name} must have shape {list(shape)}, but it has shape {list(tensor.shape)}")
    if (tensor.dtype, tensor.device) != (dtype, device):
        raise ValueError(f"{name} must be {dtype} on {device}, but it is {tensor.dtype} on {tensor.device}")
    return tensor.data_ptr()
