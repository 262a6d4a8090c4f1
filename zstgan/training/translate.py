"""Stage 2 of the families that take whole frames: with E_v fixed, E_i and G learn to redraw."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.config import TranslateRecipe
from zstgan.nets.critics import ProjectedCritic
from zstgan.nets.devices import upload
from zstgan.nets.generator import Generator
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.examples import Examples
from zstgan.training.generating import GeneratingStage
from zstgan.training.guidance import Guidance
from zstgan.training.judging import Pair, patch_terms, projected_terms, random_views
from zstgan.training.likeness import layout_loss
from zstgan.training.masking import mask_loss, zones_of
from zstgan.training.networks import Networks
from zstgan.training.stage import Terms
from zstgan.training.survey import Survey


@dataclass(frozen=True)
class TranslateBatch:
    pair: Pair
    generator_learns: bool
    translates_back: bool
    margin_is_open: bool


class TranslateStage(GeneratingStage[TranslateBatch]):
    def __init__(
        self,
        recipe: TranslateRecipe,
        nets: Networks,
        examples: Examples,
        survey: Survey | None,
        seed: int,
        *,
        bf16: bool,
    ) -> None:
        super().__init__(recipe, nets, examples, seed, bf16=bf16)
        self.survey, visual = survey, nets.visual_encoder
        self._styles = None
        if nets.architecture.domain_codes:
            self._styles = torch.eye(nets.architecture.style_size)[examples.labels].to(examples.device)
        elif survey is not None and isinstance(visual, BackboneEncoder):
            self._styles = visual.style_of(survey.statistics)
        if isinstance(nets.picture_critic, ProjectedCritic):
            assert survey is not None and isinstance(visual, BackboneEncoder)
            self._guidance = Guidance(recipe, visual, examples, survey, bf16=bf16)

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> TranslateBatch:
        count, device = self.recipe.batch_size, self.examples.device
        indices = self.examples.sample(2 * count, rng)
        rows = upload(indices, device)
        flips = upload(torch.rand(2 * count, 1, 1, 1, generator=rng) < 0.5, device)

        def flipped(x: Tensor) -> Tensor:
            return torch.where(flips, x.flip(3), x)

        pictures = flipped(self.examples.pictures(indices)).contiguous(memory_format=torch.channels_last)
        styles = self.nets.visual_encoder(pictures) if self._styles is None else self._styles[rows]
        return TranslateBatch(
            pair=Pair(
                sources=pictures[:count],
                source_styles=styles[:count],
                subjects=None if self.survey is None else flipped(self.survey.subjects[rows])[:count] / 255,
                targets=pictures[count:],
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
        assert isinstance(nets.generator, Generator)
        count = len(pair.sources)
        own = math.ceil(recipe.self_share * count) if batch.generator_learns else 0
        zones = None
        if nets.plan.masked and pair.subjects is not None:
            zones = zones_of(torch.cat([pair.subjects, pair.subjects[:own]]))
        with torch.set_grad_enabled(batch.generator_learns), self._autocast():
            content = nets.content_encoder(pair.sources)
            # Translations and self-reconstructions share one pass.
            painted, raw_colours, mask_logits = nets.generator.paint(
                torch.cat([content, content[:own]]),
                torch.cat([pair.target_styles, pair.source_styles[:own]]),
                torch.cat([pair.sources, pair.sources[:own]]),
                zones.margin if zones is not None and batch.margin_is_open else None,
            )
        translated, rebuilt = painted.split([count, own])

        if isinstance(nets.picture_critic, ProjectedCritic):
            assert isinstance(nets.visual_encoder, BackboneEncoder)
            terms = projected_terms(
                nets.picture_critic,
                nets.visual_encoder,
                self._guidance,
                pair,
                translated,
                recipe,
                self._autocast,
            )
        else:
            terms = patch_terms(nets.picture_critic, pair, translated, recipe)
        if not batch.generator_learns:
            return terms

        terms["self_reconstruction"] = recipe.reconstruction_weight * F.l1_loss(rebuilt, pair.sources[:own])
        terms |= self._regularisers(translated, raw_colours)
        if recipe.layout_weight:
            terms["layout"] = recipe.layout_weight * layout_loss(translated, pair.sources, recipe.layout_kept)
        if batch.translates_back:
            back = math.ceil(recipe.cross_share * count)
            start = translated[:back].contiguous(memory_format=torch.channels_last)
            with self._autocast():
                returned = nets.generator(nets.content_encoder(start), pair.source_styles[:back], start)
            terms["cross_reconstruction"] = recipe.reconstruction_weight * F.l1_loss(
                returned, pair.sources[:back]
            )
        if mask_logits is not None and zones is not None:
            terms["mask"] = recipe.mask_weight * mask_loss(mask_logits, zones)
        return terms
