"""A convolution that takes Winograd's shortcut on a CPU, forwards and backwards, where that is faster."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.ops import dispatch
from zstgan.ops.dispatch import channels_last_capsule

# By kernel and stride, the fewest outputs of a channel, over the batch, that repay transforming the weights.
_FEWEST_POSITIONS = {(3, 3, 1): 256, (4, 4, 2): 1024}
_FEWEST_CHANNELS = 16
_TILE_SIDE = 4


def conv2d(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, stride: int = 1, padding: int = 1
) -> Tensor:
    """torch's `conv2d`, with native kernels for 3x3 at stride 1 and 4x4 at stride 2, padded by one.

    The native result is channels-last and fp32, under autocast too. First derivatives are native; higher
    ones are torch's.
    """
    if padding == 1 and dispatch.runs_in_fp32_on_cpu(x) and _winograd_wins(x, weight, stride):
        return winograd(x.float(), weight, bias)
    return functional.conv2d(x, weight, bias, stride, padding)


def _winograd_wins(x: Tensor, weight: Tensor, stride: int) -> bool:
    fewest = _FEWEST_POSITIONS.get((int(weight.shape[2]), int(weight.shape[3]), stride))
    if fewest is None or x.dim() != 4 or weight.dtype != torch.float32:
        return False
    height, width = x.shape[2] // stride, x.shape[3] // stride
    return (
        min(weight.shape[:2]) >= _FEWEST_CHANNELS
        and min(height, width) >= _TILE_SIDE
        and x.shape[0] * height * width >= fewest
    )


def _stride(weight: Tensor) -> int:
    return weight.shape[2] - 2


def _forward_output(x: Tensor, weight: Tensor, *_: object) -> Tensor:
    shape = (x.shape[0], weight.shape[0], x.shape[2] // _stride(weight), x.shape[3] // _stride(weight))
    return torch.empty(shape, dtype=x.dtype, device=x.device, memory_format=torch.channels_last)


def _backward_outputs(
    grad_y: Tensor, x: Tensor, weight: Tensor, to_x: bool, to_weight: bool
) -> tuple[Tensor, Tensor]:
    grad_x, grad_weight = (
        torch.empty_like(like, memory_format=torch.channels_last) if wanted else like.new_empty(0)
        for like, wanted in ((x, to_x), (weight, to_weight))
    )
    return grad_x, grad_weight


@torch.library.custom_op("zstgan::winograd", mutates_args=(), device_types="cpu")
def _forward(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    y = _forward_output(x, weight)
    dispatch.core.winograd_forward(
        x=channels_last_capsule(x),
        weight=channels_last_capsule(weight),
        bias=None if bias is None else to_dlpack(bias.contiguous()),
        y=channels_last_capsule(y),
        threads=torch.get_num_threads(),
    )
    return y


@torch.library.custom_op("zstgan::winograd_backward", mutates_args=(), device_types="cpu")
def _backward(
    grad_y: Tensor, x: Tensor, weight: Tensor, to_x: bool, to_weight: bool
) -> tuple[Tensor, Tensor]:
    grad_x, grad_weight = _backward_outputs(grad_y, x, weight, to_x, to_weight)
    dispatch.core.winograd_backward(
        grad_y=channels_last_capsule(grad_y),
        x=channels_last_capsule(x),
        weight=channels_last_capsule(weight),
        grad_x=channels_last_capsule(grad_x) if to_x else None,
        grad_weight=channels_last_capsule(grad_weight) if to_weight else None,
        threads=torch.get_num_threads(),
    )
    return grad_x, grad_weight


def winograd(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """The native kernels at any size. The stride is 1 for a 3x3 weight and 2 for a 4x4 one."""
    y: Tensor = _forward(x.contiguous(memory_format=torch.channels_last), weight, bias)
    return y


def _save_for_backward(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])


def _gradients(ctx: Any, grad_y: Tensor) -> tuple[Tensor | None, ...]:
    x, weight = ctx.saved_tensors
    to_x, to_weight, to_bias = ctx.needs_input_grad
    if torch.is_grad_enabled():  # create_graph=True, as under a gradient penalty
        geometry = ([_stride(weight)] * 2, [1, 1], [1, 1], False, [0, 0], 1)
        grad_x, grad_weight, _ = torch.ops.aten.convolution_backward(
            grad_y, x, weight, None, *geometry, [to_x, to_weight, False]
        )
    else:
        grad_x, grad_weight = _backward(grad_y, x, weight, to_x, to_weight)
    grad_bias = grad_y.sum(dim=(0, 2, 3)) if to_bias else None
    return grad_x if to_x else None, grad_weight if to_weight else None, grad_bias


_forward.register_fake(_forward_output)
_backward.register_fake(_backward_outputs)
_forward.register_autograd(_gradients, setup_context=_save_for_backward)
