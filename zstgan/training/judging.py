"""Stage 2's adversarial and style losses, for each kind of D_d.

The generator's terms are left out when the translations carry no gradient.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import Architecture, TranslateRecipe
from zstgan.nets.critics import PatchCritic, ProjectedCritic
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.guidance import Guidance
from zstgan.training.stage import Terms, frozen

_MOST_ZOOM = 0.2
_LEAST_CHANCE = 1e-30


@dataclass(frozen=True)
class Pair:
    """The paper's x1, s1, x2 and s2, with the random choices that judging them takes."""

    sources: Tensor
    source_styles: Tensor
    subjects: Tensor | None
    """Where the sources' subjects lie, at stride 4."""
    targets: Tensor
    target_styles: Tensor
    mix: Tensor
    views: Tensor


def patch_terms(critic: PatchCritic, pair: Pair, translated: Tensor, recipe: TranslateRecipe) -> Terms:
    """WGAN-GP, with a head that learns from real pictures to read their style."""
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


def projected_terms(
    critic: ProjectedCritic,
    encoder: BackboneEncoder,
    guidance: Guidance,
    pair: Pair,
    translated: Tensor,
    recipe: TranslateRecipe,
    autocast: Callable[[], torch.autocast],
) -> Terms:
    """One backbone pass over the translations serves every term."""
    targets, results = ops.warp(pair.targets, pair.views), ops.warp(translated, pair.views)
    real_maps, fake_maps = encoder.maps(targets), encoder.maps(results)
    terms = hinge_terms(critic, real_maps, fake_maps, pair.target_styles, recipe, autocast)
    if translated.requires_grad:
        # All of the source's subject counts, or G would shrink it by painting leaves over a part.
        assert pair.subjects is not None
        subject = torch.maximum(encoder.subject(fake_maps), ops.warp(pair.subjects, pair.views))
        wanted = encoder.subject(real_maps)
        ours = guidance.see(results, fake_maps, subject, encoder.statistics(fake_maps, subject))
        theirs = guidance.see(targets, real_maps, wanted, encoder.statistics(real_maps, wanted))
        terms |= guidance.terms(ours, theirs)
        shown = encoder.style_of(ours.statistics)
        terms["style"] = recipe.style_weight * style_loss(shown, pair.target_styles, encoder.architecture)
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
    """Hinge loss on frozen features (Sauer et al., 2021).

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


def style_loss(shown: Tensor, wanted: Tensor, architecture: Architecture) -> Tensor:
    if architecture.domain_codes:
        return -(wanted * (shown + _LEAST_CHANCE).log()).sum(dim=1).mean()
    return F.l1_loss(shown, wanted)


def random_views(count: int, rng: torch.Generator) -> Tensor:
    """Affine maps that flip and zoom, so that no pattern fixed to the pixel grid can fool the backbone."""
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
