"""Stage 2 of the families that take whole frames: with E_v fixed, E_i and G learn to redraw."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from zstgan.nets.critics import PatchCritic, ProjectedCritic
from zstgan.nets.devices import upload
from zstgan.nets.generator import Generator
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.augmentation import warped
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.losses.adversarial import Pair, hinge_terms, random_views, wgan_gp_terms
from zstgan.training.losses.mask import mask_loss, zones_of
from zstgan.training.losses.perceptual import PerceptualLoss
from zstgan.training.losses.reconstruction import reconstruction_loss
from zstgan.training.losses.structure import layout_loss
from zstgan.training.losses.style import style_loss
from zstgan.training.losses.terms import Terms
from zstgan.training.networks import Networks
from zstgan.training.stages.generating import GeneratingStage


@dataclass(frozen=True)
class TranslateBatch:
    pair: Pair
    generator_learns: bool
    translates_back: bool
    margin_is_open: bool


class TranslateStage(GeneratingStage[TranslateBatch]):
    nets: Networks[Any, Generator, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        nets, examples, cache, self._styles = self.nets, self.examples, self.cache, None
        if nets.architecture.domain_codes:
            self._styles = torch.eye(nets.architecture.style_size)[examples.labels].to(examples.device)
        elif cache is not None:
            self._styles = nets.visual_encoder.style_of(cache.statistics)

    @abstractmethod
    def _critic_terms(self, pair: Pair, translated: Tensor) -> Terms:
        """The adversarial and style terms, and any others that share D_d's pass."""

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> TranslateBatch:
        count, device = self.recipe.batch_size, self.examples.device
        indices = self.examples.sample(2 * count, rng)
        rows = upload(indices, device)
        flips = upload(torch.rand(2 * count, 1, 1, 1, generator=rng) < 0.5, device)

        def flipped(x: Tensor) -> Tensor:
            return torch.where(flips, x.flip(3), x)

        images = flipped(self.examples.images(indices)).contiguous(memory_format=torch.channels_last)
        styles = self.nets.visual_encoder(images) if self._styles is None else self._styles[rows]
        return TranslateBatch(
            pair=Pair(
                sources=images[:count],
                source_styles=styles[:count],
                subjects=None if self.cache is None else flipped(self.cache.subjects[rows])[:count] / 255,
                targets=images[count:],
                target_styles=styles[count:],
                mix=upload(torch.rand(count, generator=rng), device),
                views=upload(random_views(count, rng), device),
            ),
            generator_learns=self.is_generator_step(step),
            translates_back=step // self.recipe.critic_steps % self.recipe.cross_every == 0,
            margin_is_open=step >= self.recipe.margin_from,
        )

    def losses(self, batch: TranslateBatch) -> Terms:
        nets, recipe, pair = self.nets, self.recipe, batch.pair
        count = len(pair.sources)
        own = math.ceil(recipe.self_share * count) if batch.generator_learns else 0
        zones = None
        if nets.plan.masked and pair.subjects is not None:
            zones = zones_of(torch.cat([pair.subjects, pair.subjects[:own]]))
        with torch.set_grad_enabled(batch.generator_learns), self._autocast():
            content = nets.content_encoder(pair.sources)
            # Translations and self-reconstructions share one pass.
            painted, raw_colours, mask_logits, _ = nets.generator.paint(
                torch.cat([content, content[:own]]),
                torch.cat([pair.target_styles, pair.source_styles[:own]]),
                torch.cat([pair.sources, pair.sources[:own]]),
                zones.margin if zones is not None and batch.margin_is_open else None,
            )
        translated, rebuilt = painted.split([count, own])

        terms = self._critic_terms(pair, translated)
        if not batch.generator_learns:
            return terms

        terms["self_reconstruction"] = reconstruction_loss(rebuilt, pair.sources[:own], recipe)
        terms |= self._regularisers(translated, raw_colours)
        if recipe.layout_weight:
            terms["layout"] = recipe.layout_weight * layout_loss(translated, pair.sources, recipe.layout_kept)
        if batch.translates_back:
            back = math.ceil(recipe.cross_share * count)
            start = translated[:back].contiguous(memory_format=torch.channels_last)
            with self._autocast():
                returned = nets.generator(nets.content_encoder(start), pair.source_styles[:back], start)
            terms["cross_reconstruction"] = reconstruction_loss(returned, pair.sources[:back], recipe)
        if mask_logits is not None and zones is not None:
            terms["mask"] = recipe.mask_weight * mask_loss(mask_logits, zones)
        return terms


class PatchTranslateStage(TranslateStage):
    """Trains against the paper's D_d, a PatchGAN."""

    nets: Networks[Any, Generator, PatchCritic]

    def _critic_terms(self, pair: Pair, translated: Tensor) -> Terms:
        return wgan_gp_terms(self.nets.picture_critic, pair, translated, self.recipe)


class ProjectedTranslateStage(TranslateStage):
    """Trains against heads on the backbone. All terms share one pass of it over the translations."""

    nets: Networks[BackboneEncoder, Generator, ProjectedCritic]
    cache: FeatureCache

    def __post_init__(self) -> None:
        super().__post_init__()
        encoder = self.nets.visual_encoder
        self._perceptual = PerceptualLoss(self.recipe, encoder, self.examples, self.cache, bf16=self.bf16)

    def _critic_terms(self, pair: Pair, translated: Tensor) -> Terms:
        critic, encoder, recipe = self.nets.picture_critic, self.nets.visual_encoder, self.recipe
        targets, results = warped(pair.targets, pair.views), warped(translated, pair.views)
        real_maps, fake_maps = encoder.maps(targets), encoder.maps(results)
        terms = hinge_terms(critic, real_maps, fake_maps, pair.target_styles, recipe, self._autocast)
        if translated.requires_grad:
            # All of the source's subject counts, or G would shrink it by painting leaves over a part.
            assert pair.subjects is not None
            subject = torch.maximum(encoder.subject(fake_maps), warped(pair.subjects, pair.views))
            wanted, perceptual = encoder.subject(real_maps), self._perceptual
            ours = perceptual.features(results, fake_maps, subject, encoder.statistics(fake_maps, subject))
            theirs = perceptual.features(targets, real_maps, wanted, encoder.statistics(real_maps, wanted))
            terms |= perceptual.terms(ours, theirs)
            shown = encoder.style_of(ours.statistics)
            terms["style"] = recipe.style_weight * style_loss(shown, pair.target_styles, encoder.architecture)
        return terms
