"""What the blocks of frozen networks share: weights packed once, and a gradient in the input alone."""

from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, nn

from zstgan.ops import dispatch


class FrozenBlock(nn.Module, ABC):
    """A block whose weights never change, as one op on a CPU.

    The native result is fp32, under autocast too. The first derivative is native, and higher ones go through
    the reference. So does torch.compile, which can fuse it.
    """

    def __init__(self) -> None:
        super().__init__()
        self._packed: dict[bool, Any] = {}

    @abstractmethod
    def reference(self, x: Tensor) -> Tensor:
        """`forward` in standard operators."""

    @abstractmethod
    def _pack(self, may_round: bool) -> Any: ...

    @abstractmethod
    def _new_tape(self, packed: Any, x: Tensor) -> Tensor: ...

    @abstractmethod
    def _run(self, packed: Any, x: Tensor, tape: Tensor | None) -> Tensor: ...

    @abstractmethod
    def _run_back(self, packed: Any, x: Tensor, tape: Tensor, grad_y: Tensor) -> Tensor: ...

    def forward(self, x: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or not dispatch.runs_in_fp32_on_cpu(x):
            return self.reference(x)
        may_round = torch.is_autocast_enabled("cpu")
        if may_round not in self._packed:
            with torch.autocast("cpu", enabled=False):
                self._packed[may_round] = self._pack(may_round)
        if not (x.requires_grad and torch.is_grad_enabled()):
            return self._run(self._packed[may_round], x.float(), None)
        y: Tensor = _Taped.apply(x.float(), self, self._packed[may_round])
        return y

    def __getstate__(self) -> dict[str, Any]:
        """A copy packs its own weights."""
        return self.__dict__ | {"_packed": {}}


class _Taped(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, block: FrozenBlock, packed: Any) -> Tensor:
        tape = block._new_tape(packed, x)
        ctx.block, ctx.packed = block, packed
        ctx.save_for_backward(x, tape)
        return block._run(packed, x, tape)

    @staticmethod
    def backward(ctx: Any, grad_y: Tensor) -> tuple[Tensor, None, None]:
        x, tape = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True, as under a gradient penalty
            return torch.autograd.grad(ctx.block.reference(x), x, grad_y, create_graph=True)[0], None, None
        return ctx.block._run_back(ctx.packed, x, tape, grad_y), None, None
