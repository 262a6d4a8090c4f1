"""A convolution that takes Winograd's shortcut (Lavin and Gray, 2016) on a CPU, where that is faster."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.native import core
from zstgan.ops import dispatch
from zstgan.ops.dispatch import channels_last_capsule

# By kernel, stride and padding, the fewest output positions in a batch that repay transforming the weights.
_FEWEST_POSITIONS = {(3, 3, 1, 1): 256, (4, 4, 2, 1): 512}
_FEWEST_CHANNELS = 16
_TILE_SIDE = 4
_LARGE_WEIGHT = 1 << 22
_FEW_POSITIONS = 256
_FEW_ROWS = 16


def conv2d(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, *, stride: int = 1, padding: int = 1
) -> Tensor:
    """torch's `conv2d`, by a faster way on a CPU where there is one.

    3x3 at stride 1 and 4x4 at stride 2, padded by one, have native kernels. Their result is channels-last and
    fp32, under autocast too. First derivatives are native; higher ones are torch's.
    """
    if _winograd_wins(x, weight, stride, padding):
        return winograd(x.float(), weight, bias)
    if _matrix_wins(x, weight, stride, padding):
        y = functional.linear(_patches(x, weight, stride, padding), _as_matrix(weight), bias)
        return y.view(len(x), *_output_size(x, weight, stride, padding), -1).permute(0, 3, 1, 2)
    return functional.conv2d(x, weight, bias, stride, padding)


def conv2d_gradient(
    grad_y: Tensor, x: Tensor, weight: Tensor, *, stride: int, padding: int, of_weight: bool
) -> Tensor:
    """One gradient of `conv2d`, of the weight or else of `x`, with no forward pass and no derivative."""
    gradients: tuple[Tensor, ...]
    if _winograd_wins(x, weight, stride, padding):
        gradients = _backward(grad_y.float(), x.float(), weight, not of_weight, of_weight)
    elif _matrix_wins(x, weight, stride, padding):
        signal, (_, channels, *kernel) = grad_y.permute(0, 2, 3, 1).flatten(0, 2), weight.shape
        if of_weight:
            summed = signal.T @ _patches(x, weight, stride, padding)
            return summed.view(-1, *kernel, channels).permute(0, 3, 1, 2)
        patches = (signal @ _as_matrix(weight)).view(len(x), -1, math.prod(kernel), channels)
        return functional.fold(
            patches.permute(0, 3, 2, 1).flatten(1, 2), x.shape[2:], weight.shape[2:], 1, padding, stride
        )
    else:
        gradients = _torch_gradients(grad_y, x, weight, stride, padding, not of_weight, of_weight)
    return gradients[of_weight]


def is_tall(matrix: Tensor, batch: Tensor) -> bool:
    """Whether products of `matrix` with the few rows of `batch` are faster by `tall_product`."""
    large = matrix.dim() == 2 and matrix.numel() >= _LARGE_WEIGHT and matrix.dtype == torch.float32
    return large and batch.dim() == 2 and len(batch) <= _FEW_ROWS and dispatch.runs_in_fp32_on_cpu(batch)


def tall_product(tall: Tensor, small: Tensor) -> Tensor:
    """`tall @ small.T`, as a 1x1 convolution over the rows of `tall`: BLAS would repack them all first."""
    image = tall.contiguous()[None, None].permute(0, 3, 1, 2)
    # Dilating a 1x1 kernel only keeps torch from handing it back to BLAS.
    return functional.conv2d(image, small[:, :, None, None], dilation=2)[0, :, 0].T


def _output_size(x: Tensor, weight: Tensor, stride: int, padding: int) -> list[int]:
    return [(x.shape[axis] + 2 * padding - weight.shape[axis]) // stride + 1 for axis in (2, 3)]


def _has_a_choice(x: Tensor, weight: Tensor) -> bool:
    return dispatch.runs_in_fp32_on_cpu(x) and x.dim() == 4 and weight.dtype == torch.float32


def _winograd_wins(x: Tensor, weight: Tensor, stride: int, padding: int) -> bool:
    if not _has_a_choice(x, weight):
        return False
    fewest = _FEWEST_POSITIONS.get((int(weight.shape[2]), int(weight.shape[3]), stride, padding))
    height, width = _output_size(x, weight, stride, padding)
    return (
        fewest is not None
        and min(weight.shape[:2]) >= _FEWEST_CHANNELS
        and min(height, width) >= _TILE_SIDE
        and x.shape[0] * height * width >= fewest
    )


def _matrix_wins(x: Tensor, weight: Tensor, stride: int, padding: int) -> bool:
    """torch copies the weight into its own layout at each call. On a small map that is most of the work."""
    if not _has_a_choice(x, weight) or weight.numel() < _LARGE_WEIGHT:
        return False
    height, width = _output_size(x, weight, stride, padding)
    return x.shape[0] * height * width <= _FEW_POSITIONS and weight.permute(0, 2, 3, 1).is_contiguous()


def _as_matrix(weight: Tensor) -> Tensor:
    return weight.permute(0, 2, 3, 1).flatten(1)


def _patches(x: Tensor, weight: Tensor, stride: int, padding: int) -> Tensor:
    """A row for each position of the output, in the order of `_as_matrix`."""
    patches = functional.unfold(x, weight.shape[2:], 1, padding, stride)
    by_channel = patches.view(*x.shape[:2], -1, patches.shape[2])
    return by_channel.permute(0, 3, 2, 1).reshape(-1, patches.shape[1])


def _torch_gradients(
    grad_y: Tensor, x: Tensor, weight: Tensor, stride: int, padding: int, to_x: bool, to_weight: bool
) -> tuple[Tensor, ...]:
    geometry = ([stride] * 2, [padding] * 2, [1, 1], False, [0, 0], 1)
    wanted = [to_x, to_weight, False]
    return tuple(torch.ops.aten.convolution_backward(grad_y, x, weight, None, *geometry, wanted)[:2])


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
    core.winograd_forward(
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
    core.winograd_backward(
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
        grad_x, grad_weight = _torch_gradients(grad_y, x, weight, _stride(weight), 1, to_x, to_weight)
    else:
        grad_x, grad_weight = _backward(grad_y, x, weight, to_x, to_weight)
    grad_bias = grad_y.sum(dim=(0, 2, 3)) if to_bias else None
    return grad_x if to_x else None, grad_weight if to_weight else None, grad_bias


_forward.register_fake(_forward_output)
_backward.register_fake(_backward_outputs)
_forward.register_autograd(_gradients, setup_context=_save_for_backward)
