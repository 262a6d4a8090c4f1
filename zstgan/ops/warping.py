"""Images seen through affine maps."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.ops import dispatch
from zstgan.ops.dispatch import channels_last_capsule


def warp(images: Tensor, maps: Tensor) -> Tensor:
    """[N, C, H, W] through the [N, 2, 3] maps of `affine_grid`, bilinear and with the border repeated.

    Three channels and constant maps are native on a CPU, in every derivative. That result is channels-last.
    """
    if maps.requires_grad or images.shape[1] != 3 or not dispatch.runs_in_fp32_on_cpu(images):
        return warp_reference(images, maps)
    warped: Tensor = _warp(images.float(), maps, False)
    return warped


def warp_reference(images: Tensor, maps: Tensor) -> Tensor:
    """`warp` in standard operators."""
    grid = functional.affine_grid(maps, list(images.shape), align_corners=False)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def _output(x: Tensor, *_: object) -> Tensor:
    return torch.empty_like(x, memory_format=torch.channels_last)


@torch.library.custom_op("zstgan::warp", mutates_args=(), device_types="cpu")
def _warp(x: Tensor, maps: Tensor, transposed: bool) -> Tensor:
    y = _output(x)
    dispatch.core.warp(
        x=channels_last_capsule(x),
        maps=to_dlpack(maps.contiguous()),
        transposed=transposed,
        y=channels_last_capsule(y),
        threads=torch.get_num_threads(),
    )
    return y


def _save_for_backward(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, maps, ctx.transposed = inputs
    ctx.save_for_backward(maps)


def _gradients(ctx: Any, grad_y: Tensor) -> tuple[Tensor, None, None]:
    return _warp(grad_y, ctx.saved_tensors[0], not ctx.transposed), None, None


_warp.register_fake(_output)
_warp.register_autograd(_gradients, setup_context=_save_for_backward)
