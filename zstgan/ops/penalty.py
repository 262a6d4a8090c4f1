"""The gradient penalty of WGAN-GP (Gulrajani et al., 2017)."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.utils.dlpack import to_dlpack

from zstgan.native import core
from zstgan.ops import cuda, dispatch, selfcheck
from zstgan.ops.piecewise import PiecewiseLinear

# Under the root, so that a critic whose gradient is exactly zero has a finite derivative.
EPSILON = 1e-12

Critic = Callable[[Tensor], Tensor]


def gradient_penalty(critic: Critic, real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    """The mean of (|gradient of the critic's summed scores| - 1)^2 at mix * real + (1 - mix) * fake.

    `real` and `fake` are [N, ...] and `mix` is [N]. The result is at least fp32. It has a first derivative in
    whatever the critic closes over, not in `real`, `fake` or `mix`. `PiecewiseLinear` critics are faster.
    """
    real, fake = _mixable(real, fake, mix)
    if not dispatch.runs_natively(real):
        return gradient_penalty_reference(critic, real, fake, mix)
    mixed = _mix(real, fake, mix.detach().float())
    if isinstance(critic, PiecewiseLinear) and not torch.is_autocast_enabled(real.device.type):
        gradient = critic.input_gradient(mixed)
    else:
        gradient = _input_gradient(critic, mixed)
    penalty: Tensor = _forward(gradient)[0]
    return penalty


def gradient_penalty_reference(critic: Critic, real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    """`gradient_penalty` in standard operators."""
    return norm_penalty_reference(_input_gradient(critic, mix_reference(*_mixable(real, fake, mix), mix)))


def mix_reference(real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    wide = torch.promote_types(real.dtype, torch.float32)
    share = mix.detach().to(wide).reshape(-1, *[1] * (real.dim() - 1))
    return (share * real + (1 - share) * fake).to(real.dtype)


def norm_penalty_reference(gradient: Tensor) -> Tensor:
    gradient = gradient.to(torch.promote_types(gradient.dtype, torch.float32)).reshape(len(gradient), -1)
    norms = (gradient.square().sum(dim=1) + EPSILON).sqrt()
    return (norms - 1).square().mean()


def _mixable(real: Tensor, fake: Tensor, mix: Tensor) -> tuple[Tensor, Tensor]:
    """Both batches, detached and in one dtype: under autocast only the fake one is low precision."""
    if real.shape != fake.shape or mix.shape != real.shape[:1]:
        raise ValueError(
            "real and fake must have one shape [N, ...] and mix must be [N], but they have shapes "
            f"{list(real.shape)}, {list(fake.shape)} and {list(mix.shape)}"
        )
    dtype = torch.promote_types(real.dtype, fake.dtype)
    return real.detach().to(dtype), fake.detach().to(dtype)


def _input_gradient(critic: Critic, mixed: Tensor) -> Tensor:
    with torch.enable_grad():
        total = critic(mixed.requires_grad_()).sum()
        return torch.autograd.grad(total, mixed, create_graph=True, materialize_grads=True)[0]


def _layout(x: Tensor) -> torch.memory_format:
    channels_last = x.is_contiguous(memory_format=torch.channels_last)
    return torch.channels_last if channels_last else torch.contiguous_format


def _rows(x: Tensor, layout: torch.memory_format) -> Tensor:
    """`x` as the kernels take it: dense [N, D], with each row in the order of `layout`."""
    ordered = x.permute(0, 2, 3, 1) if layout == torch.channels_last else x
    return ordered.contiguous().view(len(x), -1)


def _dense_like(x: Tensor, *_: object) -> Tensor:
    return torch.empty_like(x, memory_format=_layout(x))


def _forward_outputs(gradient: Tensor) -> tuple[Tensor, Tensor]:
    norms = gradient.new_empty(gradient.shape[:1], dtype=torch.float32)
    return norms.new_empty(()), norms


@torch.library.custom_op("zstgan::mix_samples", mutates_args=(), device_types="cpu")
def _mix(real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    mixed, layout = _dense_like(real), _layout(real)
    core.mix_samples(
        real=to_dlpack(_rows(real, layout)),
        fake=to_dlpack(_rows(fake, layout)),
        mix=to_dlpack(mix.contiguous()),
        mixed=to_dlpack(_rows(mixed, layout)),
        threads=torch.get_num_threads(),
    )
    return mixed


@torch.library.custom_op("zstgan::norm_penalty", mutates_args=(), device_types="cpu")
def _forward(gradient: Tensor) -> tuple[Tensor, Tensor]:
    penalty, norms = _forward_outputs(gradient)
    core.norm_penalty_forward(
        x=to_dlpack(_rows(gradient, _layout(gradient))),
        epsilon=EPSILON,
        penalty=to_dlpack(penalty),
        norms=to_dlpack(norms),
        threads=torch.get_num_threads(),
    )
    return penalty, norms


@torch.library.custom_op("zstgan::norm_penalty_backward", mutates_args=(), device_types="cpu")
def _backward(gradient: Tensor, norms: Tensor, grad_penalty: Tensor) -> Tensor:
    result, layout = _dense_like(gradient), _layout(gradient)
    core.norm_penalty_backward(
        grad_penalty=to_dlpack(grad_penalty),
        x=to_dlpack(_rows(gradient, layout)),
        norms=to_dlpack(norms),
        grad_x=to_dlpack(_rows(result, layout)),
        threads=torch.get_num_threads(),
    )
    return result


@_mix.register_kernel("cuda")
def _cuda_mix(real: Tensor, fake: Tensor, mix: Tensor) -> Tensor:
    mixed, layout = _dense_like(real), _layout(real)
    real, fake, mix = _rows(real, layout), _rows(fake, layout), mix.contiguous()
    with cuda.queue(real.device) as queue:
        cuda.kernels.mix_samples(
            _cuda_batch(real),
            real=real.data_ptr(),
            fake=cuda.like("fake", fake, real),
            mix=cuda.floats("mix", mix, real.shape[:1], real),
            mixed=mixed.data_ptr(),
            queue=queue,
        )
    return mixed


@_forward.register_kernel("cuda")
def _cuda_forward(gradient: Tensor) -> tuple[Tensor, Tensor]:
    (penalty, norms), x = _forward_outputs(gradient), _rows(gradient, _layout(gradient))
    scratch = norms.new_empty((len(x), cuda.kernels.PENALTY_SCRATCH))
    with cuda.queue(x.device) as queue:
        cuda.kernels.norm_penalty_forward(
            _cuda_batch(x),
            x=x.data_ptr(),
            epsilon=EPSILON,
            penalty=penalty.data_ptr(),
            norms=norms.data_ptr(),
            scratch=scratch.data_ptr(),
            queue=queue,
        )
    return penalty, norms


@_backward.register_kernel("cuda")
def _cuda_backward(gradient: Tensor, norms: Tensor, grad_penalty: Tensor) -> Tensor:
    result, x = _dense_like(gradient), _rows(gradient, _layout(gradient))
    with cuda.queue(x.device) as queue:
        cuda.kernels.norm_penalty_backward(
            _cuda_batch(x),
            grad_penalty=cuda.floats("grad_penalty", grad_penalty, (), x),
            x=x.data_ptr(),
            norms=cuda.floats("norms", norms, x.shape[:1], x),
            grad_x=result.data_ptr(),
            queue=queue,
        )
    return result


def _cuda_batch(rows: Tensor) -> "cuda.kernels.Batch":
    return cuda.kernels.Batch(cuda.element_type(rows), *rows.shape)


def _save_for_backward(ctx: Any, inputs: tuple[Tensor], output: tuple[Tensor, Tensor]) -> None:
    ctx.mark_non_differentiable(output[1])
    ctx.save_for_backward(inputs[0], output[1])


def _gradients(ctx: Any, grad_penalty: Tensor, _grad_norms: Tensor) -> Tensor:
    result: Tensor = _backward(*ctx.saved_tensors, grad_penalty)
    return result


@selfcheck.register
def _compare_kernels(
    device: torch.device, samples: list[Tensor], rng: torch.Generator
) -> Iterator[selfcheck.Comparison]:
    real, fake, _ = samples
    mix = torch.rand(len(real), generator=rng)
    mixed = _mix(real.to(device), fake.to(device), mix.to(device))
    yield "mixing samples", mixed, mix_reference(real.double(), fake.double(), mix)

    gradient = real.double().requires_grad_()
    expected = norm_penalty_reference(gradient)
    value, norms = _forward(real.to(device))
    yield "the penalty", value, expected
    actual = _backward(real.to(device), norms, torch.ones_like(value))
    yield "the penalty's gradient", actual, torch.autograd.grad(expected, gradient)[0]


_mix.register_fake(_dense_like)
_forward.register_fake(_forward_outputs)
_backward.register_fake(_dense_like)
_forward.register_autograd(_gradients, setup_context=_save_for_backward)
