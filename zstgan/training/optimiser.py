"""Adam, with Muon (Jordan et al., 2024) for the groups of convolutions that ask for it."""

from typing import Any

import torch
from torch import Tensor, nn

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_MOMENTUM = 0.9
_FEWEST_CHANNELS = 16
_ADAM_LIKE_SIZE = 0.2


def muon_groups(
    network: nn.Module, rate: float, betas: tuple[float, float], output: nn.Module | None = None
) -> list[dict[str, Any]]:
    """Muon for the hidden convolutions, and Adam for the rest, among them the `output` layer."""
    last = set(output.parameters()) if output else ()
    hidden: list[Tensor] = []
    rest: list[Tensor] = []
    for weight in network.parameters():
        is_hidden = weight.dim() == 4 and min(weight.shape[:2]) >= _FEWEST_CHANNELS and weight not in last
        (hidden if is_hidden else rest).append(weight)
    return [
        {"params": weights, "peak_lr": rate, "betas": betas, "muon": weights is hidden}
        for weights in (hidden, rest)
        if weights
    ]


class MuonAdam(torch.optim.Adam):
    """One optimiser, so that there is one state to save. torch's own Muon takes no convolutions."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, fused=True)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"] if group.get("muon") else ():
                if weight.grad is not None:
                    self._muon_step(weight, weight.grad, group["lr"])
                    weight.grad = None
        super().step()

    def _muon_step(self, weight: Tensor, gradient: Tensor, rate: float | Tensor) -> None:
        state = self.state[weight]
        if not state:  # Adam expects a step count of every state that it loads.
            state.update(momentum=torch.zeros_like(weight), step=weight.new_zeros(()))
        ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - _MOMENTUM), _MOMENTUM)
        update = _orthogonalised(ahead.flatten(1))
        weight.sub_(update.view(weight.shape) * (rate * _ADAM_LIKE_SIZE * max(update.shape) ** 0.5))


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T.contiguous()
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
