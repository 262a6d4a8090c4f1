"""A frozen MobileNet block as one op on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.ops import dispatch
from zstgan.ops.dispatch import channels_last_capsule


class FrozenBottleneck(nn.Module):
    """project(gate(activation(depthwise(activation(expand(x)))))) + x, for weights that never change.

    Every convolution has a bias, and all but `depthwise` are 1x1. `gate` is the pair of a squeeze and
    excitation. The activation is hard swish or ReLU. The native result is channels-last and fp32, under
    autocast too. The first derivative in `x` is native; higher ones go through the reference,
    where torch has none for a gate.
    """

    def __init__(
        self,
        expand: nn.Conv2d | None,
        depthwise: nn.Conv2d,
        gate: tuple[nn.Conv2d, nn.Conv2d] | None,
        project: nn.Conv2d,
        *,
        hard_swish: bool,
        has_skip: bool,
    ) -> None:
        super().__init__()
        self.expand, self.depthwise, self.project = expand, depthwise, project
        self.gate = None if gate is None else nn.ModuleList(gate)
        self.hard_swish, self.has_skip = hard_swish, has_skip
        self.requires_grad_(False)
        self._packed: dispatch.core.Bottleneck | None = None

    def forward(self, x: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or not dispatch.runs_in_fp32_on_cpu(x):
            return self.reference(x)
        if not (x.requires_grad and torch.is_grad_enabled()):
            return _run(self, x.float(), None)
        y: Tensor = _Taped.apply(x.float(), self)
        return y

    def reference(self, x: Tensor) -> Tensor:
        """`forward` in standard operators."""
        activation = functional.hardswish if self.hard_swish else functional.relu_
        hidden = activation(self.depthwise(x if self.expand is None else activation(self.expand(x))))
        if self.gate is not None:
            squeezed = functional.relu(self.gate[0](hidden.mean((2, 3), keepdim=True)))
            hidden = hidden * functional.hardsigmoid(self.gate[1](squeezed))
        y: Tensor = self.project(hidden)
        return y + x if self.has_skip else y

    def packed(self) -> "dispatch.core.Bottleneck":
        if self._packed is None:
            self._packed = dispatch.core.Bottleneck(
                expand=None if self.expand is None else _capsules(self.expand),
                depthwise=_capsules(self.depthwise),
                gate=None if self.gate is None else (_capsules(self.gate[0]), _capsules(self.gate[1])),
                project=_capsules(self.project),
                stride=self.depthwise.stride[0],
                hard_swish=self.hard_swish,
                has_skip=self.has_skip,
            )
        return self._packed

    def __getstate__(self) -> dict[str, Any]:
        """A copy packs its own weights."""
        return self.__dict__ | {"_packed": None}


def _capsules(layer: Any) -> tuple[object, object]:
    return to_dlpack(layer.weight.contiguous()), to_dlpack(layer.bias)


def _empty_maps(*shape: int) -> Tensor:
    return torch.empty(shape, dtype=torch.float32, device="cpu", memory_format=torch.channels_last)


def _run(block: FrozenBottleneck, x: Tensor, tape: Tensor | None) -> Tensor:
    height, width = (-(-side // block.depthwise.stride[0]) for side in x.shape[2:])
    y = _empty_maps(len(x), block.project.out_channels, height, width)
    dispatch.core.bottleneck_forward(
        block=block.packed(),
        x=channels_last_capsule(x),
        y=channels_last_capsule(y),
        tape=None if tape is None else to_dlpack(tape),
        threads=torch.get_num_threads(),
    )
    return y


class _Taped(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, block: FrozenBottleneck) -> Tensor:
        tape = x.new_empty(block.packed().tape_floats(len(x), *x.shape[2:]))
        ctx.block = block
        ctx.save_for_backward(x, tape)
        return _run(block, x, tape)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, None]:
        x, tape = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True, as under a gradient penalty
            return torch.autograd.grad(ctx.block.reference(x), x, grad_y, create_graph=True)[0], None
        grad_x = _empty_maps(*x.shape)
        dispatch.core.bottleneck_backward(
            block=ctx.block.packed(),
            grad_y=channels_last_capsule(grad_y),
            tape=to_dlpack(tape),
            grad_x=channels_last_capsule(grad_x),
            threads=torch.get_num_threads(),
        )
        return grad_x, None
