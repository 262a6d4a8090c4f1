"""The base class of both training stages.

A step has one backward pass. Each loss term is built so that its gradient reaches only the networks that
should learn from it, so a critic and the networks that it judges can share their forward passes.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from zstgan.config import StageRecipe
from zstgan.io.files import fingerprint
from zstgan.ops.cuda_graphs import GraphCapture, GraphedFunction
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.losses.terms import Terms
from zstgan.training.networks import Networks
from zstgan.training.optimiser import MuonAdam

Batch = TypeVar("Batch")


def seeded(*parts: object) -> torch.Generator:
    return torch.Generator().manual_seed(int(fingerprint(*parts)[:15], 16))


def parameter_group(network: nn.Module, rate: float, betas: tuple[float, float]) -> dict[str, Any]:
    return {"params": list(network.parameters()), "peak_lr": rate, "betas": betas}


class _Losses(nn.Module):
    """Wraps a stage's trainable weights and its loss function as a module, for DistributedDataParallel."""

    def __init__(self, losses: Callable[[Any], Terms], weights: list[nn.Parameter]) -> None:
        super().__init__()
        self.losses, self.weights = losses, nn.ParameterList(weights)

    def forward(self, batch: Any) -> Terms:
        return self.losses(batch)


@dataclass(eq=False)
class Stage(ABC, Generic[Batch]):
    name: ClassVar[str]
    recipe: StageRecipe
    nets: Networks[Any, Any, Any]
    examples: Examples
    cache: FeatureCache | None
    seed: int
    bf16: bool = False

    def __post_init__(self) -> None:
        self._rank = 0
        self.optimiser = MuonAdam([group for group in self.parameter_groups() if group["params"]])
        self._ddp: DistributedDataParallel | None = None
        self._graphed: GraphedFunction[Batch, Terms] | None = None

    @abstractmethod
    def parameter_groups(self) -> list[dict[str, Any]]:
        """The optimiser's parameter groups."""

    @abstractmethod
    def draw(self, step: int, fraction: float, rng: torch.Generator) -> Batch:
        """Samples a step's batch, and makes all its other random choices."""

    @abstractmethod
    def losses(self, batch: Batch) -> Terms: ...

    def resume(self, saved: dict[str, Any]) -> None:
        """Restores the optimiser's moments, but not its settings, which depend on the device."""
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": saved["state"]})

    def join(self, rank: int) -> None:
        """Starts data-parallel training: each rank draws its own batches, and gradients are averaged."""
        self._rank = rank
        weights = [weight for group in self.optimiser.param_groups for weight in group["params"]]
        if (
            self.has_unused_parameters()
        ):  # Without a spare weight, DDP warns at the first step that uses them all.
            weights.append(nn.Parameter(weights[0].new_zeros(1)))
        self._ddp = DistributedDataParallel(
            _Losses(self.losses, weights), find_unused_parameters=self.has_unused_parameters()
        )

    def replay_with(self, capture: GraphCapture) -> None:
        """Captures later steps as CUDA graphs, all but the sampling of the batch."""
        for group in self.optimiser.param_groups:  # A CUDA graph would freeze a plain number.
            group["lr"] = group["params"][0].new_zeros(())
            group["capturable"] = True
        warnings.filterwarnings("ignore", ".*capturable=True")  # It is about the steps before a capture.
        self._graphed = GraphedFunction(self._learn, capture)

    def step(self, step: int, fraction: float) -> Terms:
        """Runs one step, `fraction` of the way through the stage. Each step has its own seed."""
        self._set_learning_rates(step, fraction)
        seed = (self.seed, self._rank) if self._rank else self.seed  # Rank 0 draws as a lone run does.
        return (self._graphed or self._learn)(self.draw(step, fraction, seeded(seed, self.name, step)))

    def find_gradients(self, batch: Batch) -> Terms:
        terms: Terms = (self._ddp or self.losses)(batch)
        torch.autograd.backward(torch.stack(list(terms.values())).sum())
        return {name: term.detach() for name, term in terms.items()}

    def _learn(self, batch: Batch) -> Terms:
        terms = self.find_gradients(batch)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return terms

    def has_unused_parameters(self) -> bool:
        """Whether some steps leave some weights without a gradient."""
        return self.recipe.critic_steps > 1

    def is_generator_step(self, step: int) -> bool:
        return (step + 1) % self.recipe.critic_steps == 0

    def _set_learning_rates(self, step: int, fraction: float) -> None:
        schedule = self.recipe
        fraction *= (step - step % schedule.decay_every) / max(step, 1)
        factor = 1.0 if fraction <= schedule.decay_from else (1 - fraction) / (1 - schedule.decay_from)
        factor *= min(1.0, (step + 1) / schedule.warm_up_steps)
        for group in self.optimiser.param_groups:
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(group["peak_lr"] * factor)
            else:
                group["lr"] = group["peak_lr"] * factor
