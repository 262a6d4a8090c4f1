"""Holds the CUDA kernels to their references before a device's first real use of them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import Tensor

from zstgan.errors import ZstganError
from zstgan.ops import norm, penalty

# Channels and rows that are whole packs and not, in samples of one chunk and of several: every kernel runs.
_SHAPES = [(2, 24, 5, 7), (2, 3, 5, 7), (1, 32, 36, 32), (1, 5, 29, 23)]
_SLOPE = 0.2
_Comparison = tuple[str, Tensor, Tensor]


def check_kernels(device: torch.device, dtype: torch.dtype) -> None:
    # A new thread has none of the caller's modes: autocast, inference, tracing.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(_check, device, dtype).result()


def _check(device: torch.device, dtype: torch.dtype) -> None:
    chance = torch.Generator().manual_seed(0)
    tolerance = max(1e-4, 2 * torch.finfo(dtype).eps)
    for shape in _SHAPES:
        samples = [torch.randn(shape, generator=chance).to(dtype) for _ in range(3)]
        scale, shift = torch.randn(2, *shape[:2], generator=chance)
        mix = torch.rand(shape[0], generator=chance)
        for name, actual, expected in [
            *_norm_results(device, samples, scale, shift),
            *_penalty_results(device, samples[0], samples[1], mix),
        ]:
            error = float((actual.cpu() - expected.detach()).abs().max() / expected.detach().abs().max())
            if not error <= tolerance:  # NaN fails too.
                raise ZstganError(
                    f"The CUDA kernel for {name} differs from its reference on {device}, by {error:.2g} in "
                    f"{dtype}.\nPlease report this. With ZSTGAN_CUDA_KERNELS=OFF the plain-torch ops run."
                )


def _norm_results(
    device: torch.device, samples: list[Tensor], scale: Tensor, shift: Tensor
) -> Iterator[_Comparison]:
    x, skip, grad_y = samples
    inputs = [t.double().requires_grad_() for t in (x, scale, shift)]
    expected = norm.instance_norm_reference(*inputs, slope=_SLOPE, skip=skip)
    gradients = torch.autograd.grad(expected, inputs, grad_y.double())

    x, scale, shift, skip, grad_y = (t.to(device) for t in (x, scale, shift, skip, grad_y))
    y, statistics = torch.ops.zstgan.instance_norm(x, scale, shift, skip, _SLOPE, True)
    yield "instance_norm", y, expected
    found = torch.ops.zstgan.instance_norm_backward(grad_y, x, scale, shift, statistics, _SLOPE, True)
    for actual, gradient in zip(found, gradients, strict=True):
        yield "instance_norm's gradients", actual, gradient


def _penalty_results(device: torch.device, real: Tensor, fake: Tensor, mix: Tensor) -> Iterator[_Comparison]:
    mixed = torch.ops.zstgan.mix_samples(real.to(device), fake.to(device), mix.to(device))
    yield "mixing samples", mixed, penalty.mix_reference(real.double(), fake.double(), mix)

    gradient = real.double().requires_grad_()
    expected = penalty.norm_penalty_reference(gradient)
    value, norms = torch.ops.zstgan.norm_penalty(real.to(device))
    yield "the penalty", value, expected
    actual = torch.ops.zstgan.norm_penalty_backward(real.to(device), norms, torch.ones_like(value))
    yield "the penalty's gradient", actual, torch.autograd.grad(expected, gradient)[0]
