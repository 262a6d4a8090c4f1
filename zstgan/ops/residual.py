"""The residual block (He et al., 2016) of the content encoder and the generator."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

from zstgan.ops.convolution import conv2d
from zstgan.ops.norm import instance_norm, instance_norm_reference


def residual_block(
    x: Tensor,
    weights: Sequence[Tensor],
    scales: Sequence[Tensor],
    shifts: Sequence[Tensor],
    *,
    slope: float = 0.0,
) -> Tensor:
    """x + norm(conv(activation(norm(conv(x))))), with zero-padded 3x3 convolutions and no bias.

    `weights`, `scales` and `shifts` are pairs, one for each half of the block. Each half is one `conv2d` and
    one `instance_norm`, whose shapes and derivative orders apply.
    """
    hidden = instance_norm(conv2d(x, weights[0]), scales[0], shifts[0], slope=slope)
    return instance_norm(conv2d(hidden, weights[1]), scales[1], shifts[1], skip=x)


def residual_block_reference(
    x: Tensor,
    weights: Sequence[Tensor],
    scales: Sequence[Tensor],
    shifts: Sequence[Tensor],
    *,
    slope: float = 0.0,
) -> Tensor:
    """`residual_block` in standard operators."""
    hidden = instance_norm_reference(_convolve(x, weights[0]), scales[0], shifts[0], slope=slope)
    return instance_norm_reference(_convolve(hidden, weights[1]), scales[1], shifts[1], skip=x)


def _convolve(x: Tensor, weight: Tensor) -> Tensor:
    return functional.conv2d(x, weight, padding=1)
