"""The base of every family's stage 2: trains E_i and G against D_d, with an EMA of their weights."""

from typing import Any

import torch
from torch import Tensor

from zstgan.config import TranslateRecipe
from zstgan.nets.redrawing import Subject
from zstgan.training.losses.artefacts import grid_loss, saturation_loss
from zstgan.training.losses.terms import Terms
from zstgan.training.optimiser import muon_groups
from zstgan.training.stages.stage import Batch, Stage, parameter_group

_EMA_RAMP = 0.05


class GeneratingStage(Stage[Batch]):
    name = "translate"
    recipe: TranslateRecipe

    def parameter_groups(self) -> list[dict[str, Any]]:
        recipe, nets = self.recipe, self.nets
        nets.visual_encoder.requires_grad_(False)
        groups: list[dict[str, Any]] = []
        output = nets.generator.layers[-1:] if nets.architecture.grows else None
        for network in (nets.content_encoder, nets.generator):
            settings = (network, recipe.learning_rate, recipe.betas)
            groups += muon_groups(*settings, output) if recipe.muon else [parameter_group(*settings)]
        return [
            *groups,
            parameter_group(nets.picture_critic, recipe.critic_learning_rate, recipe.critic_betas),
        ]

    def step(self, step: int, fraction: float) -> Terms:
        terms = super().step(step, fraction)
        if self.is_generator_step(step):
            taken = (step + 1) // self.recipe.critic_steps
            half_life = min(self.recipe.average_half_life, _EMA_RAMP * taken)
            self.nets.update_ema(0.5 ** (1 / half_life))
        return terms

    def subject_at(self, index: Tensor, rng: torch.Generator) -> Subject:
        """E_i's and G's other inputs for the training image at `index`."""
        return ()

    def _regularisers(self, images: Tensor, raw_colours: Tensor) -> Terms:
        recipe, terms = self.recipe, {}
        if recipe.saturation_weight:
            terms["saturation"] = recipe.saturation_weight * saturation_loss(raw_colours)
        if recipe.grid_weight:
            terms["grid"] = recipe.grid_weight * grid_loss(images)
        return terms

    def _autocast(self) -> torch.autocast:
        # A cached cast of a weight would carry gradients to a critic that is frozen.
        return torch.autocast(self.examples.device.type, torch.bfloat16, self.bf16, cache_enabled=False)
