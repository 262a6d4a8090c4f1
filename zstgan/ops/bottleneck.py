"""A frozen MobileNetV3 block (Howard et al., 2019) as one op on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.ops import dispatch
from zstgan.ops.dispatch import channels_last_capsule
from zstgan.ops.frozen import FrozenBlock


class FrozenBottleneck(FrozenBlock):
    """project(gate(activation(depthwise(activation(expand(x)))))) + x.

    Every convolution has a bias, and all but `depthwise` are 1x1. `gate` is the pair of a squeeze and
    excitation. The activation is hard swish or ReLU. The native result is channels-last.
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

    def reference(self, x: Tensor) -> Tensor:
        activation = functional.hardswish if self.hard_swish else functional.relu_
        hidden = activation(self.depthwise(x if self.expand is None else activation(self.expand(x))))
        if self.gate is not None:
            squeezed = functional.relu(self.gate[0](hidden.mean((2, 3), keepdim=True)))
            hidden = hidden * functional.hardsigmoid(self.gate[1](squeezed))
        y: Tensor = self.project(hidden)
        return y + x if self.has_skip else y

    def _pack(self, may_round: bool) -> Any:
        return dispatch.core.Bottleneck(
            expand=None if self.expand is None else _capsules(self.expand),
            depthwise=_capsules(self.depthwise),
            gate=None if self.gate is None else (_capsules(self.gate[0]), _capsules(self.gate[1])),
            project=_capsules(self.project),
            stride=self.depthwise.stride[0],
            hard_swish=self.hard_swish,
            has_skip=self.has_skip,
        )

    def _new_tape(self, packed: Any, x: Tensor) -> Tensor:
        return x.new_empty(packed.tape_floats(len(x), *x.shape[2:]))

    def _run(self, packed: Any, x: Tensor, tape: Tensor | None) -> Tensor:
        height, width = (-(-side // self.depthwise.stride[0]) for side in x.shape[2:])
        shape = (len(x), self.project.out_channels, height, width)
        y = torch.empty(shape, dtype=x.dtype, device=x.device, memory_format=torch.channels_last)
        dispatch.core.bottleneck_forward(
            block=packed,
            x=channels_last_capsule(x),
            y=channels_last_capsule(y),
            tape=None if tape is None else to_dlpack(tape),
            threads=torch.get_num_threads(),
        )
        return y

    def _run_back(self, packed: Any, x: Tensor, tape: Tensor, grad_y: Tensor) -> Tensor:
        grad_x = torch.empty_like(x, memory_format=torch.channels_last)
        dispatch.core.bottleneck_backward(
            block=packed,
            grad_y=channels_last_capsule(grad_y),
            tape=to_dlpack(tape),
            grad_x=channels_last_capsule(grad_x),
            threads=torch.get_num_threads(),
        )
        return grad_x


def _capsules(layer: Any) -> tuple[object, object]:
    return to_dlpack(layer.weight.float().contiguous()), to_dlpack(layer.bias.float())
