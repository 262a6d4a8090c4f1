"""The inputs of the networks that are trained before stage 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from zstgan.config import Recipe
from zstgan.reporting import Reporter
from zstgan.training.control.budget import Budget
from zstgan.training.inputs.examples import Examples

Progress = Callable[[int], float]
"""Maps the work done to the share of its budget that is spent."""


@dataclass(frozen=True)
class Preparation:
    examples: Examples
    recipe: Recipe
    budget: Budget
    rng: torch.Generator
    reporter: Reporter
    has_head_start: bool
    """Whether the networks begin with the weights of a model of another kind of subject."""
    others: Sequence[Path] = ()
    """Photos with no subject of the model's kind."""
