"""Instance normalisation (Ulyanov et al., 2016) with style modulation, activation and skip in one op."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.native import core
from zstgan.ops import cuda, dispatch, selfcheck
from zstgan.ops.dispatch import channels_last_capsule

EPSILON = 1e-5


def instance_norm(
    x: Tensor, scale: Tensor, shift: Tensor, *, slope: float = 1.0, skip: Tensor | None = None
) -> Tensor:
    """leaky_relu(normalised(x) * scale + shift, slope) + skip, in the dtype of `x`.

    `x` and `skip` are [N, C, H, W]; `scale` and `shift` are [N, C]. Slope 0 is ReLU and slope 1 is no
    activation. Statistics are at least fp32. The native result is channels-last, and other layouts cost a
    copy. First derivatives are fused; higher ones go through the reference.
    """
    if x.dim() != 4:
        raise ValueError(f"x must be [N, C, H, W], but it has shape {list(x.shape)}")
    if not dispatch.runs_natively(x):
        return instance_norm_reference(x, scale, shift, slope=slope, skip=skip)
    skip = None if skip is None else skip.to(x.dtype)
    y: Tensor = _forward(x, scale.float(), shift.float(), skip, slope, True)[0]
    return y


def instance_norm_reference(
    x: Tensor, scale: Tensor, shift: Tensor, *, slope: float = 1.0, skip: Tensor | None = None
) -> Tensor:
    """`instance_norm` in standard operators."""
    wide = torch.promote_types(x.dtype, torch.float32)
    # functional.instance_norm refuses a 1x1 image, and its size check makes tracing warn.
    y = torch.instance_norm(x.to(wide), None, None, None, None, True, 0.0, EPSILON, True)
    if y.requires_grad and (y.is_cpu or len(y) == 1):
        y.register_hook(_channels_first_gradient)
    y = y * scale.to(wide)[:, :, None, None] + shift.to(wide)[:, :, None, None]
    if slope == 0.0:
        y = functional.relu(y)
    elif slope != 1.0:
        y = functional.leaky_relu(y, slope)
    if skip is not None:
        y = y + skip.to(wide)
    return y.to(x.dtype)


def modulate(x: Tensor, scale: Tensor, shift: Tensor, *, slope: float = 1.0) -> Tensor:
    """`instance_norm` without the normalisation or a skip. It is native only on a CPU."""
    if not (x.is_cpu and dispatch.runs_natively(x)):
        return modulate_reference(x, scale, shift, slope=slope)
    y: Tensor = _forward(x, scale.float(), shift.float(), None, slope, False)[0]
    return y


def modulate_reference(x: Tensor, scale: Tensor, shift: Tensor, *, slope: float = 1.0) -> Tensor:
    """`modulate` in standard operators."""
    y = torch.addcmul(shift[:, :, None, None], x, scale[:, :, None, None]).to(x.dtype)
    return y if slope == 1 else functional.leaky_relu(y, slope)


def _channels_first_gradient(gradient: Tensor | None) -> Tensor | None:
    """torch's CPU backward (seen in 2.14) silently misreads a channels-last gradient when N is 1."""
    return None if gradient is None else gradient.contiguous()


def _forward_outputs(x: Tensor, *_: object) -> tuple[Tensor, Tensor]:
    statistics = x.new_empty((x.shape[0], core.NORM_STATISTICS, x.shape[1]), dtype=torch.float32)
    return torch.empty_like(x, memory_format=torch.channels_last), statistics


def _backward_outputs(grad_y: Tensor, x: Tensor, scale: Tensor, *_: object) -> tuple[Tensor, Tensor, Tensor]:
    grad_x = torch.empty_like(x, memory_format=torch.channels_last)
    return grad_x, scale.new_empty(scale.shape), scale.new_empty(scale.shape)


@torch.library.custom_op("zstgan::instance_norm", mutates_args=(), device_types="cpu")
def _forward(
    x: Tensor, scale: Tensor, shift: Tensor, skip: Tensor | None, slope: float, normalised: bool
) -> tuple[Tensor, Tensor]:
    y, statistics = _forward_outputs(x)
    core.instance_norm_forward(
        x=channels_last_capsule(x),
        scale=to_dlpack(scale.contiguous()),
        shift=to_dlpack(shift.contiguous()),
        skip=None if skip is None else channels_last_capsule(skip),
        slope=slope,
        epsilon=EPSILON,
        normalised=normalised,
        y=channels_last_capsule(y),
        statistics=to_dlpack(statistics),
        threads=torch.get_num_threads(),
    )
    return y, statistics


@torch.library.custom_op("zstgan::instance_norm_backward", mutates_args=(), device_types="cpu")
def _backward(
    grad_y: Tensor,
    x: Tensor,
    scale: Tensor,
    shift: Tensor,
    statistics: Tensor,
    slope: float,
    normalised: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    grad_x, grad_scale, grad_shift = _backward_outputs(grad_y, x, scale)
    core.instance_norm_backward(
        grad_y=channels_last_capsule(grad_y),
        x=channels_last_capsule(x),
        scale=to_dlpack(scale.contiguous()),
        shift=to_dlpack(shift.contiguous()),
        statistics=to_dlpack(statistics),
        slope=slope,
        normalised=normalised,
        grad_x=channels_last_capsule(grad_x),
        grad_scale=to_dlpack(grad_scale),
        grad_shift=to_dlpack(grad_shift),
        threads=torch.get_num_threads(),
    )
    return grad_x, grad_scale, grad_shift


@_forward.register_kernel("cuda")
def _cuda_forward(
    x: Tensor, scale: Tensor, shift: Tensor, skip: Tensor | None, slope: float, normalised: bool
) -> tuple[Tensor, Tensor]:
    assert normalised
    y, statistics = _forward_outputs(x)
    x, scale, shift = _channels_last(x), scale.contiguous(), shift.contiguous()
    skip = None if skip is None else _channels_last(skip)
    problem = _cuda_problem(x, scale, shift, slope)
    with cuda.queue(x.device) as queue:
        scratch = scale.new_empty(cuda.kernels.instance_norm_scratch_floats(problem, queue))
        cuda.kernels.instance_norm_forward(
            problem,
            x=x.data_ptr(),
            skip=0 if skip is None else cuda.like("skip", skip, x),
            epsilon=EPSILON,
            y=y.data_ptr(),
            statistics=_cuda_statistics(statistics, x),
            scratch=scratch.data_ptr(),
            queue=queue,
        )
    return y, statistics


@_backward.register_kernel("cuda")
def _cuda_backward(
    grad_y: Tensor,
    x: Tensor,
    scale: Tensor,
    shift: Tensor,
    statistics: Tensor,
    slope: float,
    normalised: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    grad_x, grad_scale, grad_shift = _backward_outputs(grad_y, x, scale)
    grad_y, x, scale, shift = (
        _channels_last(grad_y),
        _channels_last(x),
        scale.contiguous(),
        shift.contiguous(),
    )
    problem = _cuda_problem(x, scale, shift, slope)
    with cuda.queue(x.device) as queue:
        scratch = scale.new_empty(cuda.kernels.instance_norm_scratch_floats(problem, queue))
        cuda.kernels.instance_norm_backward(
            problem,
            grad_y=cuda.like("grad_y", grad_y, x),
            x=x.data_ptr(),
            statistics=_cuda_statistics(statistics, x),
            grad_x=grad_x.data_ptr(),
            grad_scale=grad_scale.data_ptr(),
            grad_shift=grad_shift.data_ptr(),
            scratch=scratch.data_ptr(),
            queue=queue,
        )
    return grad_x, grad_scale, grad_shift


def _channels_last(x: Tensor) -> Tensor:
    return x.contiguous(memory_format=torch.channels_last)


def _cuda_problem(x: Tensor, scale: Tensor, shift: Tensor, slope: float) -> "cuda.kernels.NormProblem":
    samples, channels, height, width = x.shape
    scales, shifts = cuda.floats("scale", scale, x.shape[:2], x), cuda.floats("shift", shift, x.shape[:2], x)
    return cuda.kernels.NormProblem(
        cuda.element_type(x), samples, height * width, channels, scales, shifts, slope
    )


def _cuda_statistics(statistics: Tensor, x: Tensor) -> int:
    return cuda.floats("statistics", statistics, (len(x), cuda.kernels.NORM_STATISTICS, x.shape[1]), x)


def _differentiable_backward(
    grad_y: Tensor, x: Tensor, scale: Tensor, shift: Tensor, slope: float, normalised: bool
) -> tuple[Tensor, ...]:
    # Fresh views keep the three derivatives partial when one input was computed from another.
    inputs = [t.view_as(t) if t.requires_grad else t.detach().requires_grad_() for t in (x, scale, shift)]
    y = (instance_norm_reference if normalised else modulate_reference)(*inputs, slope=slope)
    return torch.autograd.grad(y, inputs, grad_y, create_graph=True)


def _save_for_backward(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    x, scale, shift, skip, ctx.slope, ctx.normalised = inputs
    ctx.has_skip = skip is not None
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(x, scale, shift, output[1])


def _gradients(ctx: Any, grad_y: Tensor, _grad_statistics: Tensor) -> tuple[Tensor | None, ...]:
    x, scale, shift, statistics = ctx.saved_tensors
    if torch.is_grad_enabled():  # create_graph=True, as under a gradient penalty
        gradients = _differentiable_backward(grad_y, x, scale, shift, ctx.slope, ctx.normalised)
    else:
        gradients = _backward(grad_y, x, scale, shift, statistics, ctx.slope, ctx.normalised)
    return *gradients, grad_y if ctx.has_skip else None, None, None


@selfcheck.register
def _compare_kernels(
    device: torch.device, samples: list[Tensor], rng: torch.Generator
) -> Iterator[selfcheck.Comparison]:
    (x, skip, grad_y), slope = samples, 0.2
    scale, shift = torch.randn(2, *x.shape[:2], generator=rng)
    inputs = [t.double().requires_grad_() for t in (x, scale, shift)]
    expected = instance_norm_reference(*inputs, slope=slope, skip=skip)
    gradients = torch.autograd.grad(expected, inputs, grad_y.double())

    x, scale, shift, skip, grad_y = (t.to(device) for t in (x, scale, shift, skip, grad_y))
    y, statistics = _forward(x, scale, shift, skip, slope, True)
    yield "instance_norm", y, expected
    found = _backward(grad_y, x, scale, shift, statistics, slope, True)
    for actual, gradient in zip(found, gradients, strict=True):
        yield "instance_norm's gradients", actual, gradient


_forward.register_fake(_forward_outputs)
_backward.register_fake(_backward_outputs)
_forward.register_autograd(_gradients, setup_context=_save_for_backward)
