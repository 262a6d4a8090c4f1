"""Fused operations. Each has a plain-torch reference beside its native dispatch."""

from zstgan.ops.convolution import conv2d
from zstgan.ops.dispatch import describe_kernels, native_instruction_set, reference_ops
from zstgan.ops.norm import instance_norm, modulate
from zstgan.ops.penalty import gradient_penalty
from zstgan.ops.piecewise import PiecewiseLinear
from zstgan.ops.residual import residual_block
from zstgan.ops.transformer import FrozenTransformerBlock

__all__ = [
    "FrozenTransformerBlock",
    "PiecewiseLinear",
    "conv2d",
    "describe_kernels",
    "gradient_penalty",
    "instance_norm",
    "modulate",
    "native_instruction_set",
    "reference_ops",
    "residual_block",
]
