"""The input gradient of a piecewise-linear critic, with a cheap derivative in the weights.

With the activations' slopes held, such a critic is a product of its weights. The derivative of v . gradient
in one weight is an ordinary weight gradient: of v carried forward to that layer (the tangent), against the
signal that came back to it. Autograd also runs a whole backward pass of zeros through the activations.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from zstgan.ops.convolution import conv2d, conv2d_gradient, is_tall, tall_product


@dataclass(frozen=True)
class PiecewiseLinear:
    """A critic of linear layers or plain convolutions, with one leaky ReLU between each two."""

    layers: Sequence[nn.Module]
    condition: Tensor | None = None
    """Joined to the input along dimension 1."""

    def __call__(self, x: Tensor) -> Tensor:
        x = self.joined(x)
        for layer in self.layers:
            x = layer(x)
        return x

    def joined(self, x: Tensor) -> Tensor:
        return x if self.condition is None else torch.cat([x, self.condition.detach()], dim=1)

    def input_gradient(self, x: Tensor) -> Tensor:
        """The gradient of the summed scores in `x`. It has a first derivative in the weights only."""
        maps = [_Map(layer) for layer in self.layers[::2]]
        slopes = [layer.negative_slope for layer in self.layers[1::2] if isinstance(layer, nn.LeakyReLU)]
        if len(slopes) != len(maps) - 1 or len(self.layers) % 2 == 0:
            raise ValueError("a piecewise-linear critic has one leaky ReLU between each two layers")
        weights = [linear.layer.weight for linear in maps]
        gradient: Tensor = _InputGradient.apply(self.joined(x), x.shape[1], maps, slopes, *weights)
        return gradient


class _Map:
    """A layer without its bias, and its two transposes."""

    def __init__(self, layer: nn.Module) -> None:
        if not (isinstance(layer, nn.Linear) or (isinstance(layer, nn.Conv2d) and _is_plain(layer))):
            raise ValueError(f"{layer} is not a linear layer or a plain convolution")
        self.layer = layer
        self.geometry: dict[str, Any] = {}
        if isinstance(layer, nn.Conv2d):
            self.geometry = {"stride": layer.stride[0], "padding": layer.padding[0]}

    def with_bias(self, x: Tensor, weight: Tensor) -> Tensor:
        if not is_tall(weight, x):
            return cast(Tensor, self.layer(x))
        y = self.forward(x, weight)
        return y if self.layer.bias is None else y + self.layer.bias

    def forward(self, x: Tensor, weight: Tensor) -> Tensor:
        """`x` may stop short of the weight's inputs. The rest count as zero."""
        if is_tall(weight, x):
            return tall_product(weight, _widened(x, weight)).T.contiguous()
        weight = weight[:, : x.shape[1]]
        return conv2d(x, weight, **self.geometry) if self.geometry else functional.linear(x, weight)

    def to_input(self, signal: Tensor, x: Tensor, weight: Tensor) -> Tensor:
        if self.geometry:
            return conv2d_gradient(signal, x, weight, **self.geometry, of_weight=False)
        return signal @ weight

    def to_weight(self, signal: Tensor, x: Tensor, weight: Tensor) -> Tensor:
        """Zero for the inputs that `x` stops short of."""
        if is_tall(weight, x):
            return tall_product(signal.T, _widened(x, weight).T)
        width = x.shape[1]
        if self.geometry:
            found = conv2d_gradient(signal, x, weight[:, :width], **self.geometry, of_weight=True)
            unused = weight.shape[1] - width
            return functional.pad(found, (0, 0, 0, 0, 0, unused)) if unused else found
        gradient = torch.empty_like(weight)
        gradient[:, width:].zero_()
        torch.mm(signal.T, x, out=gradient[:, :width])
        return gradient


def _widened(x: Tensor, weight: Tensor) -> Tensor:
    return functional.pad(x, (0, weight.shape[1] - x.shape[1]))


def _is_plain(layer: nn.Conv2d) -> bool:
    """Ungrouped, undilated, and with the same stride and the same zero padding on both axes."""
    alike = len(set(layer.stride)) == len(set(layer.padding)) == 1
    undilated = layer.dilation == (1, 1) or layer.kernel_size == (1, 1)
    return alike and undilated and layer.groups == 1 and layer.padding_mode == "zeros"


def _with_slopes(signal: Tensor, activated: Tensor, slope: float) -> Tensor:
    result: Tensor = torch.ops.aten.leaky_relu_backward(signal, activated, slope, True)
    return result


class _InputGradient(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, width: int, maps: list[_Map], slopes: list[float], *weights: Tensor
    ) -> Tensor:
        inputs = [x[:, :width]]
        for linear, weight, slope in zip(maps, weights, slopes, strict=False):
            inputs.append(x := functional.leaky_relu_(linear.with_bias(x, weight), slope))
        used = [weights[0][:, :width], *weights[1:]]  # The condition's gradient is not wanted.

        signals = [torch.ones_like(maps[-1].layer(x))]
        for level in reversed(range(1, len(maps))):
            back = maps[level].to_input(signals[0], inputs[level], used[level])
            signals.insert(0, _with_slopes(back, inputs[level], slopes[level - 1]))
        ctx.maps, ctx.slopes = maps, slopes
        ctx.save_for_backward(*weights, *inputs, *signals)
        return maps[0].to_input(signals[0], inputs[0], used[0])

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, tangent: Tensor) -> tuple[Tensor | None, ...]:
        saved, depth = ctx.saved_tensors, len(ctx.maps)
        weights, inputs, signals = saved[:depth], saved[depth : 2 * depth], saved[2 * depth :]
        gradients = []
        for level, linear in enumerate(ctx.maps):
            gradients.append(linear.to_weight(signals[level], tangent, weights[level]))
            if level + 1 < depth:
                carried = linear.forward(tangent, weights[level])
                tangent = _with_slopes(carried, inputs[level + 1], ctx.slopes[level])
        return None, None, None, None, *gradients
