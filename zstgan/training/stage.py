"""What the two stages share.

A step has one backward pass. Each loss term is built so that its gradient reaches only the networks that
should learn from it, so a critic and the networks that it judges can share their forward passes.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from zstgan.config import StageRecipe
from zstgan.files import fingerprint

Batch = TypeVar("Batch")
Terms = dict[str, Tensor]
"""Weighted loss terms by name."""


def seeded(*parts: object) -> torch.Generator:
    return torch.Generator().manual_seed(int(fingerprint(*parts)[:15], 16))


@contextmanager
def frozen(network: nn.Module) -> Iterator[None]:
    """Gradients of what is computed inside pass through `network` and leave its weights alone."""
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    for parameter in learning:
        parameter.requires_grad_(False)
    try:
        yield
    finally:
        for parameter in learning:
            parameter.requires_grad_(True)


def learner(network: nn.Module, rate: float, betas: tuple[float, float]) -> dict[str, Any]:
    return {"params": list(network.parameters()), "peak_lr": rate, "betas": betas}


class Stage(ABC, Generic[Batch]):
    name: str

    def __init__(self, recipe: StageRecipe, learners: list[dict[str, Any]], seed: int) -> None:
        self._schedule, self._seed = recipe, seed
        self.optimiser = torch.optim.Adam(learners, fused=True)

    @abstractmethod
    def draw(self, step: int, fraction: float, chance: torch.Generator) -> Batch:
        """Makes every random choice of a step."""

    @abstractmethod
    def losses(self, batch: Batch) -> Terms: ...

    def step(self, step: int, fraction: float) -> Terms:
        """One step, `fraction` of the way through the stage. Its random choices depend on no other."""
        self._set_learning_rates(step, fraction)
        terms = self.losses(self.draw(step, fraction, seeded(self._seed, self.name, step)))
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        self.optimiser.step()
        self.optimiser.zero_grad()
        return {name: term.detach() for name, term in terms.items()}

    def is_generator_step(self, step: int) -> bool:
        return (step + 1) % self._schedule.critic_steps == 0

    def _set_learning_rates(self, step: int, fraction: float) -> None:
        schedule = self._schedule
        fraction *= (step - step % schedule.decay_every) / max(step, 1)
        factor = 1.0 if fraction <= schedule.decay_from else (1 - fraction) / (1 - schedule.decay_from)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak_lr"] * factor
