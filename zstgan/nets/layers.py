"""A torch module for each kind of layer in a plan. `code` is the style after the mapping, [N, code size]."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan import ops
from zstgan.model import layers


def unit_power(styles: Tensor) -> Tensor:
    styles = styles.float()
    return styles * torch.rsqrt(styles.square().mean(dim=1, keepdim=True) + 1e-8)


class Conv2d(nn.Conv2d):
    """torch's layer on `ops.conv2d`, for a plain convolution that treats both axes alike."""

    def forward(self, x: Tensor) -> Tensor:
        return ops.conv2d(x, self.weight, self.bias, stride=self.stride[0], padding=int(self.padding[0]))


class Modulation(nn.Module):
    """Each channel's scale and shift: constants, or from the style as in AdaIN (Huang and Belongie, 2017)."""

    def __init__(self, channels: int, code_size: int | None) -> None:
        super().__init__()
        self.channels = channels
        self.bias = nn.Parameter(torch.cat([torch.ones(channels), torch.zeros(channels)]))
        self.weight = None
        if code_size is not None:
            self.weight = nn.Parameter(torch.randn(2 * channels, code_size) * 0.5 / code_size**0.5)

    def forward(self, code: Tensor) -> tuple[Tensor, Tensor]:
        if self.weight is None:
            both = self.bias.expand(code.shape[0], -1)
        else:
            both = F.linear(code, self.weight, self.bias)
        scale, shift = both.split(self.channels, dim=1)
        return scale, shift


class Conv(nn.Module):
    def __init__(self, layer: layers.Conv, code_size: int) -> None:
        super().__init__()
        self.normalised, self.slope = layer.normalised, layer.slope
        modulated = layer.normalised or layer.styled
        shape = (layer.inputs, layer.outputs, layer.kernel, layer.stride, (layer.kernel - 1) // 2)
        self.conv = (
            nn.ConvTranspose2d(*shape, output_padding=layer.stride - 1, bias=not modulated)
            if layer.transposed
            else Conv2d(*shape, bias=not modulated)
        )
        self.modulation = (
            Modulation(layer.outputs, code_size if layer.styled else None) if modulated else None
        )

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        x = self.conv(x)
        if self.modulation is None:
            return x if self.slope == 1 else F.leaky_relu(x, self.slope)
        scale, shift = self.modulation(code)
        if self.normalised:
            return ops.instance_norm(x, scale, shift, slope=self.slope)
        return ops.modulate(x, scale, shift, slope=self.slope)


class Residual(nn.Module):
    def __init__(self, layer: layers.Residual, code_size: int) -> None:
        super().__init__()
        self.slope = layer.slope
        self.conv1, self.conv2 = (nn.Conv2d(layer.channels, layer.channels, 3, bias=False) for _ in range(2))
        self.modulation1, self.modulation2 = (
            Modulation(layer.channels, code_size if layer.styled else None) for _ in range(2)
        )

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        (scale1, shift1), (scale2, shift2) = self.modulation1(code), self.modulation2(code)
        weights = (self.conv1.weight, self.conv2.weight)
        return ops.residual_block(x, weights, (scale1, scale2), (shift1, shift2), slope=self.slope)


class Upsample(nn.Module):
    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        return F.interpolate(x, scale_factor=2.0, mode="bilinear")


class AddStyle(nn.Module):
    def __init__(self, layer: layers.AddStyle, code_size: int) -> None:
        super().__init__()
        self.project = nn.Linear(code_size, layer.channels)

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        offset: Tensor = self.project(code)
        return x + offset[:, :, None, None]


class AddParts(nn.Module):
    def __init__(self, layer: layers.AddParts) -> None:
        super().__init__()
        self.table_shape = (layer.parts, layer.part_size)
        self.weight = nn.Parameter(torch.randn(layer.channels, layer.part_size) * 0.5 / layer.part_size**0.5)
        self.bias = nn.Parameter(torch.randn(layer.parts, layer.channels) * 0.3)

    def forward(self, x: Tensor, style: Tensor, shares: Tensor) -> Tensor:
        parts, size = self.table_shape
        vectors = F.linear(style[:, -parts * size :].reshape(-1, parts, size), self.weight) + self.bias
        painted = shares.flatten(2).transpose(1, 2) @ vectors
        return x + painted.transpose(1, 2).reshape(x.shape)


class AddSketch(nn.Module):
    def __init__(self, layer: layers.AddSketch, code_size: int) -> None:
        super().__init__()
        self.branch = Conv(layer.branch, code_size)

    def forward(self, x: Tensor, code: Tensor, sketch: Tensor) -> Tensor:
        detail: Tensor = self.branch(sketch, code)
        return x + detail


def build_layer(layer: layers.Layer, code_size: int) -> nn.Module:
    match layer:
        case layers.Conv():
            return Conv(layer, code_size)
        case layers.Residual():
            return Residual(layer, code_size)
        case layers.Upsample():
            return Upsample()
        case layers.AddStyle():
            return AddStyle(layer, code_size)
        case layers.AddParts():
            return AddParts(layer)
        case layers.AddSketch():
            return AddSketch(layer, code_size)
