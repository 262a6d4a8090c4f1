"""Stage 2's adversarial losses, for each kind of D_d.

The generator's terms are left out when the translations carry no gradient.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import TranslateRecipe
from zstgan.nets.critics import PatchCritic, ProjectedCritic
from zstgan.training.losses.style import style_loss
from zstgan.training.losses.terms import Terms, frozen

_MOST_ZOOM = 0.2


@dataclass(frozen=True)
class Pair:
    """The paper's x1, s1, x2 and s2, with the random choices that D_d's losses take."""

    sources: Tensor
    source_styles: Tensor
    subjects: Tensor | None
    """Where the sources' subjects lie, at stride 4."""
    targets: Tensor
    target_styles: Tensor
    mix: Tensor
    views: Tensor


def wgan_gp_terms(critic: PatchCritic, pair: Pair, translated: Tensor, recipe: TranslateRecipe) -> Terms:
    """WGAN-GP, with a head that learns from real images to read their style."""
    fake = translated.detach()
    realness, shown = critic(pair.sources)
    terms = {
        "critic": critic.realness(fake).mean() - realness.mean(),
        "penalty": recipe.penalty_weight
        * ops.gradient_penalty(critic.realness, pair.sources, fake, pair.mix),
        "critic_style": recipe.style_weight * style_loss(shown, pair.source_styles, critic.architecture),
    }
    if translated.requires_grad:
        with frozen(critic):
            realness, shown = critic(translated)
        terms["adversarial"] = -recipe.adversarial_weight * realness.mean()
        terms["style"] = recipe.style_weight * style_loss(shown, pair.target_styles, critic.architecture)
    return terms


def hinge_terms(
    critic: ProjectedCritic,
    real_maps: list[Tensor],
    fake_maps: list[Tensor],
    styles: Tensor,
    recipe: TranslateRecipe,
    autocast: Callable[[], torch.autocast],
    subjects: tuple[Tensor, Tensor] | tuple[None, None] = (None, None),
) -> Terms:
    """The hinge loss (Lim and Ye, 2017), on frozen features.

    Given the real and the fake `subjects`, it counts only there: G cannot make a background suit a style.
    """
    both = [torch.cat([real, fake.detach()]) for real, fake in zip(real_maps, fake_maps, strict=True)]
    with autocast():
        real, fake = zip(*(score.chunk(2) for score in critic(both, styles.repeat(2, 1))), strict=True)
    missed = _sum_over_heads([F.relu(1 - score) for score in real], subjects[0])
    terms = {"critic": missed + _sum_over_heads([F.relu(1 + score) for score in fake], subjects[1])}
    if fake_maps[0].requires_grad:
        with frozen(critic), autocast():
            realness = _sum_over_heads(critic(fake_maps, styles), subjects[1])
        terms["adversarial"] = -recipe.adversarial_weight * realness
    return terms


def random_views(count: int, rng: torch.Generator) -> Tensor:
    """Affine maps that flip and zoom, so that no pattern fixed to the pixel grid can fool the backbone.

    Real and fake images get the same ones, as differentiable augmentation (Zhao et al., 2020).
    """
    zoom, flip, across, down = torch.rand(4, count, generator=rng)
    margin = _MOST_ZOOM * zoom
    views = torch.zeros(count, 2, 3)
    views[:, 0, 0] = (1 - margin) * torch.where(flip < 0.5, -1, 1)
    views[:, 1, 1] = 1 - margin
    views[:, 0, 2] = margin * (2 * across - 1)
    views[:, 1, 2] = margin * (2 * down - 1)
    return views


def _sum_over_heads(scores: list[Tensor], subject: Tensor | None) -> Tensor:
    def mean(score: Tensor) -> Tensor:
        if subject is None:
            return score.mean()
        weights = F.adaptive_avg_pool2d(subject, math.isqrt(score.shape[2])).flatten(2) + 1e-2
        return (score * weights / weights.mean(dim=2, keepdim=True)).mean()

    return torch.stack([mean(score) for score in scores]).sum()
