"""A frozen vision transformer's block as one op on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.dlpack import to_dlpack

from zstgan.native import core
from zstgan.ops import dispatch

_CHANNEL_BLOCK = 16


class FrozenTransformerBlock(nn.Module):
    """x += project(attention(qkv(norms[0](x)))), then x += contract(gelu(expand(norms[1](x)))).

    `x` is [N, tokens, width], and every layer has a bias. Under autocast, a CPU with AVX-512 VNNI rounds the
    factors of the four layers to int16; all else stays fp32.

    The weights are packed at the first call and get no gradient. Higher derivatives and torch.compile use
    the reference.
    """

    def __init__(
        self,
        norms: tuple[nn.LayerNorm, nn.LayerNorm],
        qkv: nn.Linear,
        project: nn.Linear,
        expand: nn.Linear,
        contract: nn.Linear,
        *,
        heads: int,
    ) -> None:
        super().__init__()
        self.first_norm, self.second_norm = norms
        self.qkv, self.project, self.expand, self.contract = qkv, project, expand, contract
        self.heads = heads
        self.requires_grad_(False)
        whole = qkv.in_features % (heads * _CHANNEL_BLOCK) == 0 and expand.out_features % _CHANNEL_BLOCK == 0
        self._fits = whole and norms[0].eps == norms[1].eps
        self._packed: dict[bool, Any] = {}

    def forward(self, x: Tensor) -> Tensor:
        if not self._fits or torch.compiler.is_compiling() or not dispatch.runs_in_fp32_on_cpu(x):
            return self.reference(x)
        may_round = torch.is_autocast_enabled("cpu")
        if may_round not in self._packed:
            with torch.autocast("cpu", enabled=False):
                self._packed[may_round] = self._pack(may_round)
        if not (x.requires_grad and torch.is_grad_enabled()):
            return _forward(self._packed[may_round], x.float(), None)
        y: Tensor = _NativeBlock.apply(x.float(), self, self._packed[may_round])
        return y

    def __getstate__(self) -> dict[str, Any]:
        """A copy packs its own weights."""
        return self.__dict__ | {"_packed": {}}

    def reference(self, x: Tensor) -> Tensor:
        q, k, v = (
            self.qkv(self.first_norm(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4).unbind()
        )
        x = x + self.project(functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
        y: Tensor = x + self.contract(functional.gelu(self.expand(self.second_norm(x))))
        return y

    def _pack(self, may_round: bool) -> Any:
        width = self.qkv.in_features
        weight, bias = _folded(self.qkv, self.first_norm)
        for queries in (weight[:width], bias[:width]):
            queries *= (width // self.heads) ** -0.5
        return core.TransformerBlock(
            qkv=_capsules(weight, bias),
            project=_capsules(self.project.weight, self.project.bias),
            expand=_capsules(*_folded(self.expand, self.second_norm)),
            contract=_capsules(self.contract.weight, self.contract.bias),
            heads=self.heads,
            epsilon=self.first_norm.eps,
            may_round=may_round,
        )


class _NativeBlock(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, block: FrozenTransformerBlock, packed: Any) -> Tensor:
        tape = x.new_empty(packed.tape_floats(*x.shape[:2]))
        ctx.block, ctx.packed = block, packed
        ctx.save_for_backward(x, tape)
        return _forward(packed, x, tape)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, None, None]:
        x, tape = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True, as under a gradient penalty
            return torch.autograd.grad(ctx.block.reference(x), x, grad_y, create_graph=True)[0], None, None
        grad_x = x.new_empty(x.shape)
        core.transformer_backward(
            block=ctx.packed,
            grad_y=to_dlpack(grad_y.contiguous()),
            tape=to_dlpack(tape),
            grad_x=to_dlpack(grad_x),
            threads=torch.get_num_threads(),
        )
        return grad_x, None, None


def _forward(packed: Any, x: Tensor, tape: Tensor | None) -> Tensor:
    """`tape` receives the activations that the backward pass needs."""
    y = x.new_empty(x.shape)
    core.transformer_forward(
        block=packed,
        x=to_dlpack(x.contiguous()),
        y=to_dlpack(y),
        tape=None if tape is None else to_dlpack(tape),
        threads=torch.get_num_threads(),
    )
    return y


def _folded(layer: nn.Linear, norm: nn.LayerNorm) -> tuple[Tensor, Tensor]:
    """The weight and bias that also apply the scale and shift of the norm before them."""
    weight = layer.weight.float()
    return weight * norm.weight, layer.bias + weight @ norm.bias.float()


def _capsules(weight: Tensor, bias: Tensor) -> tuple[object, object]:
    return to_dlpack(weight.float().contiguous()), to_dlpack(bias.float())
