"""Holds the CUDA kernels to their references before a device's first real use of them."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from zstgan.errors import ZstganError

# Channels and rows that are whole packs and not, in samples of one chunk and of several: every kernel runs.
_SHAPES = [(2, 24, 5, 7), (2, 3, 5, 7), (1, 32, 36, 32), (1, 5, 29, 23)]

Comparison = tuple[str, Tensor, Tensor]
"""What was computed, the kernel's result, and the reference's."""
Check = Callable[[torch.device, list[Tensor], torch.Generator], Iterator[Comparison]]
"""Runs an op's kernels on a device, given three random [N, C, H, W] samples on the CPU."""

_checks: list[Check] = []


def register(check: Check) -> Check:
    _checks.append(check)
    return check


def check_kernels(device: torch.device, dtype: torch.dtype) -> None:
    # A new thread has none of the caller's modes: autocast, inference, tracing.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(_check, device, dtype).result()


def _check(device: torch.device, dtype: torch.dtype) -> None:
    rng = torch.Generator().manual_seed(0)
    tolerance = max(1e-4, 2 * torch.finfo(dtype).eps)
    for shape in _SHAPES:
        samples = [torch.randn(shape, generator=rng).to(dtype) for _ in range(3)]
        for name, actual, expected in [
            found for compare in _checks for found in compare(device, samples, rng)
        ]:
            error = float((actual.cpu() - expected.detach()).abs().max() / expected.detach().abs().max())
            if not error <= tolerance:  # NaN fails too.
                raise ZstganError(
                    f"The CUDA kernel for {name} differs from its reference on {device}, by {error:.2g} in "
                    f"{dtype}.\nPlease report this. With ZSTGAN_CUDA_KERNELS=OFF the plain-torch ops run."
                )
