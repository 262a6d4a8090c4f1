"""Stage 2 of the subject family: E_i and G learn to paint a subject's sketch in a style.

They never see the subject's colours, so rebuilding an image in its own style already teaches colouring. Such
paired steps come first, as they need no critic. Crossed steps, in another image's style, teach its pattern.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import TranslateRecipe
from zstgan.nets.devices import upload
from zstgan.nets.generator import Painting
from zstgan.nets.sketch import coverage, sketch_of
from zstgan.ops.warping import warp_reference
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.losses.adversarial import hinge_terms, random_views
from zstgan.training.losses.perceptual import Features, PerceptualLoss
from zstgan.training.losses.reconstruction import foreground_reconstruction_terms
from zstgan.training.losses.structure import shading_loss
from zstgan.training.losses.terms import Terms
from zstgan.training.networks import SubjectNetworks
from zstgan.training.stages.generating import GeneratingStage
from zstgan.training.statistics import class_means

_HUE_SHARE = 0.2
_MOST_HUE_TURN = 1.2
_CLASS_MEAN_SHARE = 0.3


class Subjects(NamedTuple):
    images: Tensor
    masks: Tensor
    parts: Tensor


@dataclass(frozen=True)
class Crossing:
    targets: Subjects
    vague_styles: Tensor
    """Of the target's class, or of one of its descriptions. Users give these as often as examples."""
    blend: Tensor
    """How far each target's own style moves to that one."""
    views: Tensor


@dataclass(frozen=True)
class RedrawBatch:
    sources: Subjects
    keep: Tensor
    crossing: Crossing | None
    """None in a paired step."""


class RedrawStage(GeneratingStage[RedrawBatch]):
    nets: SubjectNetworks

    def __init__(
        self,
        recipe: TranslateRecipe,
        nets: SubjectNetworks,
        examples: Examples,
        cache: FeatureCache,
        seed: int,
        *,
        bf16: bool,
    ) -> None:
        super().__init__(recipe, nets, examples, seed, bf16=bf16)
        self._encoder, self._cache = nets.visual_encoder, cache
        self._class_styles = class_means(self._encoder.style_of(cache.statistics), examples.labels)
        self._perceptual = PerceptualLoss(
            recipe, self._encoder, examples, cache, bf16=bf16, needs_transformer_maps=True
        )

    def rests_networks(self) -> bool:
        return self.recipe.paired_share > 0

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> RedrawBatch:
        count, examples = self.recipe.batch_size, self.examples
        sources, targets = examples.sample(2 * count, rng).chunk(2)
        keep, hue, turn, blend = upload(torch.rand(4, count, 1, generator=rng), examples.device)
        turns = (hue < _HUE_SHARE) * (2 * turn - 1) * _MOST_HUE_TURN
        keep = (1.7 * keep - 0.5).clamp(0, 1)
        if fraction < self.recipe.paired_share:
            return RedrawBatch(_with_hue_turned(self._subjects(sources, rng), turns), keep, None)
        labels = upload(examples.labels[targets], examples.device)
        styles, shares = self._class_styles[labels], (1 - blend / _CLASS_MEAN_SHARE).clamp(min=0).sqrt()
        if (described := self._described_styles(targets, rng)) is not None:
            chosen = blend > 1 - self.recipe.described_share
            styles, shares = torch.where(chosen, described, styles), shares + chosen
        crossing = Crossing(
            targets=_with_hue_turned(self._subjects(targets, rng), turns),
            vague_styles=styles,
            blend=shares * (turns == 0),
            views=upload(random_views(count, rng), examples.device),
        )
        return RedrawBatch(self._subjects(sources, rng), keep, crossing)

    def losses(self, batch: RedrawBatch) -> Terms:
        sources, crossing, count = batch.sources, batch.crossing, len(batch.keep)
        if crossing is None:
            real = self._encoder.maps(sources.images)
            style = self._encoder.style_of(self._statistics(real, sources))
            painting = self._paint(sources, batch.keep, style)
            return self._reconstruction(painting.image, sources, real) | self._regularisers(*painting[:2])

        # A target or two are rebuilt in the same pass: their features and styles are at hand. They keep
        # at least half of their shading, since with less the best rebuilding is a blur.
        own = max(1, round(self.recipe.self_share * count))
        targets = _viewed(crossing.targets, crossing.views)
        theirs = self._features(targets)
        shown = self._encoder.style_of(theirs.statistics)
        style = torch.lerp(shown, crossing.vague_styles, crossing.blend)
        rebuilt = Subjects(*(x[:own] for x in targets))
        both = Subjects(*map(torch.cat, zip(sources, rebuilt, strict=True)))
        painting = self._paint(
            both, torch.cat([batch.keep, (1 + batch.keep[:own]) / 2]), torch.cat([style, shown[:own]])
        )
        redrawn, kept = painting.image[:count], self.recipe.layout_kept * batch.keep[:, 0].square()
        ours = self._features(_viewed(sources._replace(images=redrawn), crossing.views))

        critic = self.nets.picture_critic
        real, fake = ([*each.maps, *each.transformer_maps] for each in (theirs, ours))
        return {
            **hinge_terms(
                critic, real, fake, style, self.recipe, self._autocast, (theirs.subject, ours.subject)
            ),
            **self._perceptual.terms(ours, theirs),
            "style": self.recipe.style_weight * F.l1_loss(self._encoder.style_of(ours.statistics), style),
            "layout": self.recipe.layout_weight * shading_loss(redrawn, *sources[:2], kept),
            **self._reconstruction(painting.image[count:], rebuilt, [x[:own] for x in theirs.maps]),
            **self._regularisers(*painting[:2]),
        }

    @torch.no_grad()
    def _described_styles(self, indices: Tensor, rng: torch.Generator) -> Tensor | None:
        encoder, descriptions = self.nets.attribute_encoder, self.examples.descriptions
        if encoder is None or descriptions is None or not self.recipe.described_share:
            return None
        choices = torch.randint(len(descriptions), indices.shape, generator=rng)
        chosen = descriptions[upload(choices, descriptions.device), upload(indices, descriptions.device)]
        styles: Tensor = encoder(chosen, chosen.new_zeros(len(chosen), self.nets.architecture.noise_size))
        return styles

    def _subjects(self, indices: Tensor, rng: torch.Generator) -> Subjects:
        device, cache = self.examples.device, self._cache
        assert cache.parts is not None
        rows, mirrored = (
            upload(indices, device),
            upload(torch.rand(len(indices), 1, 1, 1, generator=rng) < 0.5, device),
        )
        layers = (self.examples.images(indices), cache.subjects[rows] / 255, cache.parts[rows] / 255)
        return Subjects(*(torch.where(mirrored, x.flip(3), x) for x in layers))

    def _paint(self, sources: Subjects, keep: Tensor, style: Tensor) -> Painting:
        generator, cover = self.nets.generator, coverage(sources.masks)
        sketch = sketch_of(sources.images, cover, keep)
        with self._autocast():
            content = self.nets.content_encoder.encode(sketch)
            return generator.paint(content, style, sources.images, cover, sources.parts, sketch)

    def _statistics(self, maps: list[Tensor], subjects: Subjects) -> Tensor:
        return self._encoder.statistics_with_parts(maps, F.avg_pool2d(subjects.masks, 4), subjects.parts)

    def _features(self, subjects: Subjects) -> Features:
        maps = self._encoder.maps(subjects.images)
        inside = F.avg_pool2d(subjects.masks, 4)
        return self._perceptual.features(subjects.images, maps, inside, self._statistics(maps, subjects))

    def _reconstruction(self, rebuilt: Tensor, real: Subjects, real_maps: list[Tensor]) -> Terms:
        maps = (self._encoder.maps(rebuilt), real_maps)
        return foreground_reconstruction_terms((rebuilt, real.images), maps, real.masks, self.recipe)


def _viewed(subjects: Subjects, views: Tensor) -> Subjects:
    images, masks, parts = subjects
    return Subjects(ops.warp(images, views), warp_reference(masks, views), warp_reference(parts, views))


def _with_hue_turned(subjects: Subjects, radians: Tensor) -> Subjects:
    """About the grey axis, inside the mask: classes that the data lacks."""
    images, radians = subjects.images, radians[:, :, None, None]
    grey, across = images.mean(dim=1, keepdim=True), (images.roll(1, 1) - images.roll(-1, 1)) / 3**0.5
    turned = (grey + (images - grey) * radians.cos() + across * radians.sin()).clamp(-1, 1)
    return subjects._replace(images=torch.lerp(images, turned, subjects.masks))
