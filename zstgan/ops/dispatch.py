"""The choice between an op's native kernel and its reference."""

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from zstgan.driver import outdated_driver
from zstgan.native import core
from zstgan.ops import cuda
from zstgan.ops.selfcheck import check_kernels

_CPU_DTYPES = (torch.float32, torch.bfloat16)


class _ThreadState(threading.local):
    references_only = False


_state = _ThreadState()


@contextmanager
def reference_ops() -> Iterator[None]:
    """Make every op called by this thread take its plain-torch reference."""
    previous = _state.references_only
    _state.references_only = True
    try:
        yield
    finally:
        _state.references_only = previous


def runs_natively(x: Tensor) -> bool:
    """Whether an op whose main input is `x` should call its native kernel."""
    if _state.references_only or x.numel() == 0:
        return False
    if x.device.type == "cuda":
        return x.dtype in cuda.DTYPES and _gpu_is_ready(x.device, x.dtype)
    return x.device.type == "cpu" and x.dtype in _CPU_DTYPES


def runs_in_fp32_on_cpu(x: Tensor) -> bool:
    """`runs_natively` for an op with only fp32 CPU kernels. Under autocast it widens a bfloat16 input."""
    return x.is_cpu and runs_natively(x) and (x.dtype == torch.float32 or torch.is_autocast_enabled("cpu"))


def channels_last_capsule(x: Tensor) -> object:
    """`x` as the core takes it: a dense [N, H, W, C] capsule, which is a view if `x` is channels-last."""
    return to_dlpack(x.permute(0, 2, 3, 1).contiguous())


def _gpu_is_ready(device: torch.device, dtype: torch.dtype) -> bool:
    """torch.compile runs this once as it traces, and does not look inside."""
    return _passes_first_use(device, dtype)


torch.compiler.assume_constant_result(_gpu_is_ready)


@cache
def _passes_first_use(device: torch.device, dtype: torch.dtype) -> bool:
    if _why_not_cuda():
        return False
    if torch.cuda.is_current_stream_capturing():
        raise RuntimeError(
            f"Run the op once in {dtype} before capturing it: its first use checks the kernels."
        )
    if problem := cuda.device_problem(device):
        warnings.warn(f"{device} runs the slower plain-torch ops: {problem}.", stacklevel=2)
        return False
    check_kernels(device, dtype)
    return True


def _why_not_cuda() -> str:
    if not cuda.IS_BUILT:
        return "the CUDA kernels are not built"
    return "ZSTGAN_CUDA_KERNELS is OFF" if os.environ.get("ZSTGAN_CUDA_KERNELS", "").upper() == "OFF" else ""


def native_instruction_set() -> str:
    """The instruction set that the native kernels use, such as "avx2"."""
    return core.instruction_set()


def describe_kernels() -> dict[str, str]:
    """What was built and what each GPU runs, as labelled lines."""
    lines = {
        "CPU kernels": native_instruction_set(),
        "CUDA kernels": f"built with {cuda.kernels.BUILD}"
        if cuda.IS_BUILT
        else "not built; install with nvcc on PATH",
    }
    if not torch.cuda.is_available():
        return lines | {"GPU": outdated_driver("torch", torch.version.cuda) or "none found"}
    for index in range(torch.cuda.device_count()):
        device = torch.device("cuda", index)
        reason = _why_not_cuda() or cuda.device_problem(device)
        in_use = f"the plain-torch ops ({reason})" if reason else "the CUDA kernels"
        lines[str(device)] = f"{torch.cuda.get_device_name(device)}, running {in_use}"
    return lines
