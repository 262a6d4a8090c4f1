"""Stage 2's adversarial and style losses, for each kind of D_d.

The generator's terms are left out when the translations carry no gradient.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import Architecture, TranslateRecipe
from zstgan.nets.critics import PatchCritic, ProjectedCritic
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.guidance import Guidance, Seen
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
    """Hinge loss on frozen features. One backbone pass over the translations serves every term."""
    targets, results = ops.warp(pair.targets, pair.views), ops.warp(translated, pair.views)
    real_maps, fake_maps = encoder.maps(targets), encoder.maps(results)
    both = [torch.cat([real, fake.detach()]) for real, fake in zip(real_maps, fake_maps, strict=True)]
    with autocast():
        scores = [score.chunk(2) for score in critic(both, pair.target_styles.repeat(2, 1))]
    terms = {"critic": _sum_over_heads([F.relu(1 - real) + F.relu(1 + fake) for real, fake in scores])}
    if translated.requires_grad:
        with frozen(critic), autocast():
            realness = _sum_over_heads(critic(fake_maps, pair.target_styles))
        terms["adversarial"] = -recipe.adversarial_weight * realness
        # All of the source's subject counts, or G would shrink it by painting leaves over a part.
        assert pair.subjects is not None
        subject = torch.maximum(encoder.subject(fake_maps), ops.warp(pair.subjects, pair.views))
        wanted = encoder.subject(real_maps)
        ours = Seen(results, fake_maps, subject, encoder.statistics(fake_maps, subject))
        terms |= guidance.terms(ours, Seen(targets, real_maps, wanted, encoder.statistics(real_maps, wanted)))
        shown = encoder.style_of(ours.statistics)
        terms["style"] = recipe.style_weight * style_loss(shown, pair.target_styles, encoder.architecture)
    return terms


def style_loss(shown: Tensor, wanted: Tensor, architecture: Architecture) -> Tensor:
    if architecture.domain_codes:
        return -(wanted * (shown + _LEAST_CHANCE).log()).sum(dim=1).mean()
    return F.l1_loss(shown, wanted)


def random_views(count: int, chance: torch.Generator) -> Tensor:
    """Affine maps that flip and zoom, so that no pattern fixed to the pixel grid can fool the backbone."""
    zoom, flip, across, down = torch.rand(4, count, generator=chance)
    margin = _MOST_ZOOM * zoom
    views = torch.zeros(count, 2, 3)
    views[:, 0, 0] = (1 - margin) * torch.where(flip < 0.5, -1, 1)
    views[:, 1, 1] = 1 - margin
    views[:, 0, 2] = margin * (2 * across - 1)
    views[:, 1, 2] = margin * (2 * down - 1)
    return views


def _sum_over_heads(scores: list[Tensor]) -> Tensor:
    return torch.stack([score.mean() for score in scores]).sum()
