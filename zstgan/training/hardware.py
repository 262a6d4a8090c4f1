"""Speed settings for training: bf16, memory layout, cuDNN, oneDNN and malloc."""

import ctypes
from functools import cache
from pathlib import Path

import torch
from torch import nn

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def uses_bf16(precision: str, device: torch.device) -> bool:
    if precision != "auto":
        return precision == "bf16"
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return _cpu_has_bf16()


@cache
def _cpu_has_bf16() -> bool:
    return "avx512_bf16" in Path("/proc/cpuinfo").read_text().split()  # torch 2.9 has no call for it.


def tune(networks: nn.Module, device: torch.device) -> None:
    networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cuda":
        torch.backends.cudnn.benchmark = True  # A run has few shapes, so timing cuDNN's algorithms pays.
    else:
        keep_freed_memory()
        prefer_onednn(networks)


def keep_freed_memory() -> None:
    """Stops glibc from returning large tensors to the kernel, as every step would fault them back in."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_MMAP_MAX, 0)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def prefer_onednn(network: nn.Module) -> None:
    """On one thread torch gives small 1x1 convolutions to a slow fallback, unless they are dilated.

    Dilating a 1x1 kernel changes nothing else.
    """
    if torch.get_num_threads() == 1:
        for module in network.modules():
            if isinstance(module, nn.Conv2d) and module.kernel_size == (1, 1):
                module.dilation = (2, 2)
