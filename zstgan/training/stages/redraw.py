"""Stage 2 of the per-subject family: E_i and G learn to paint a subject's sketch in a style, at any `keep`.

They never see the subject's colours. At a `keep` of 1 they only rebuild a subject in its own style, or give
its parts another style's colours, and neither rewards drawing. Below 1 they match another image's features.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.devices import upload
from zstgan.nets.generator import Painting
from zstgan.nets.sketch import coverage, in_rings, sketch_of
from zstgan.training.augmentation import hue_turned, warped
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.losses.adversarial import hinge_terms, random_views
from zstgan.training.losses.growth import growth_loss
from zstgan.training.losses.perceptual import Features, PerceptualLoss
from zstgan.training.losses.reconstruction import foreground_reconstruction_terms
from zstgan.training.losses.structure import detail_loss, shading_loss
from zstgan.training.losses.terms import Terms
from zstgan.training.networks import SubjectNetworks
from zstgan.training.stages.generating import GeneratingStage
from zstgan.training.statistics import class_means

_HUE_SHARE = 0.2
_MOST_HUE_TURN = 1.2
_CLASS_MEAN_SHARE = 0.3
_DYED_SHARE = 0.6
_DETAIL_GAIN = 5.0
_GROWTH_HELD_STEPS = 150  # With no colours to show outside the subject yet, G would close its alpha for good.


class Subjects(NamedTuple):
    images: Tensor
    masks: Tensor
    parts: Tensor

    def first(self, count: int) -> "Subjects":
        return Subjects(*(x[:count] for x in self))

    def viewed(self, views: Tensor) -> "Subjects":
        return Subjects(*(warped(x, views) for x in self))


@dataclass(frozen=True)
class Crossing:
    targets: Subjects
    keep: Tensor
    vague_styles: Tensor
    """The style of the target's class or of a description, which users give as often as examples."""
    blend: Tensor
    """How far each target's own style moves to that one."""
    views: Tensor
    dyes: Tensor
    """[N, 4]: a colour for the targets of recolouring, and how much of their own it replaces."""
    freedom: Tensor
    """A scalar for the whole batch: 1 once G may choose the outline, and 0 before."""


@dataclass(frozen=True)
class RedrawBatch:
    sources: Subjects
    crossing: Crossing | None
    """None in a paired step. Those come first, as they teach colouring without a critic."""


class RedrawStage(GeneratingStage[RedrawBatch]):
    nets: SubjectNetworks
    cache: FeatureCache

    def __post_init__(self) -> None:
        super().__post_init__()
        self._encoder, examples, cache = self.nets.visual_encoder, self.examples, self.cache
        self._class_styles = class_means(self._encoder.style_of(cache.statistics), examples.labels)
        self._perceptual = PerceptualLoss(
            self.recipe, self._encoder, examples, cache, bf16=self.bf16, needs_transformer_maps=True
        )

    def has_unused_parameters(self) -> bool:
        return self.recipe.paired_share > 0

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> RedrawBatch:
        recipe, examples = self.recipe, self.examples
        count, device = recipe.batch_size, examples.device
        sources, targets = examples.sample(2 * count, rng).chunk(2)
        between, keep, hue, turn, blend, *dyes = upload(torch.rand(9, count, 1, generator=rng), device)
        turns = (hue < _HUE_SHARE) * (2 * turn - 1) * _MOST_HUE_TURN
        if fraction < recipe.paired_share:
            return RedrawBatch(self._subjects(sources, rng, turns), None)
        labels = upload(examples.labels[targets], device)
        styles, shares = self._class_styles[labels], (1 - blend / _CLASS_MEAN_SHARE).clamp(min=0).sqrt()
        if (described := self._described_styles(targets, rng)) is not None:
            chosen = blend > 1 - recipe.described_share
            styles, shares = torch.where(chosen, described, styles), shares + chosen
        # Pure colours, black and white are asked for far more often than the data shows them.
        colours, strength = (2.6 * torch.cat(dyes[:3], dim=1) - 1.3).clamp(-0.9, 0.9), dyes[3]
        colours = torch.where(turn < 0.2, colours[:, :1], colours)
        crossing = Crossing(
            targets=self._subjects(targets, rng, turns),
            keep=(between < recipe.between_share) * (0.1 + 0.75 * keep),
            vague_styles=styles,
            blend=shares * (turns == 0),
            views=upload(random_views(count, rng), device),
            dyes=torch.cat([colours, (3 * (_DYED_SHARE - strength)).clamp(0, 1)], dim=1),
            freedom=upload(torch.tensor(float(step >= _GROWTH_HELD_STEPS)), device),
        )
        return RedrawBatch(self._subjects(sources, rng), crossing)

    def subject_at(self, index: Tensor, rng: torch.Generator) -> tuple[Tensor, ...]:
        assert self.cache.parts is not None
        row, keep = (upload(x, self.examples.device) for x in (index, torch.rand(1, 1, generator=rng)))
        return self.cache.subjects[row] / 255, self.cache.parts[row] / 255, keep

    def losses(self, batch: RedrawBatch) -> Terms:
        sources, crossing, recipe = batch.sources, batch.crossing, self.recipe
        count = len(sources.images)
        if crossing is None:
            real = self._encoder.maps(sources.images)
            style = self._encoder.style_of(self._statistics(real, sources))
            painting = self._paint(sources, style.new_ones(count, 1), style)
            return self._reconstruction(painting.image, sources, real) | self._regularisers(*painting[:2])

        # One pass draws all the sources, rebuilds a target or two, and recolours as many sources.
        few = max(1, round(recipe.self_share * count))
        targets = crossing.targets.viewed(crossing.views)
        theirs = self._features(targets)
        shown = self._encoder.style_of(theirs.statistics)
        style = torch.lerp(shown, crossing.vague_styles, crossing.blend)
        dyed = self._dyed_styles(targets.first(few), theirs.statistics[:few], crossing.dyes[:few])
        painting = self._paint(
            Subjects(*map(torch.cat, zip(sources, targets.first(few), sources.first(few), strict=True))),
            F.pad(crossing.keep, (0, 0, 0, 2 * few), value=1),
            torch.cat([style, shown[:few], dyed]),
            crossing.freedom,
        )
        assert painting.alpha is not None
        (redrawn, rebuilt, recoloured), alpha = (
            painting.image.split([count, few, few]),
            painting.alpha[:count],
        )
        cover = coverage(sources.masks)
        parts = in_rings(sources.parts, cover, crossing.keep, self.nets.generator.rings)
        ours = self._features(Subjects(redrawn, alpha.detach(), parts).viewed(crossing.views))

        real, fake = ([*each.maps, *each.transformer_maps] for each in (theirs, ours))
        kept, subjects = (
            _shading_kept(crossing.keep[:, 0], recipe.layout_kept),
            (theirs.subject, ours.subject),
        )
        terms = {
            **hinge_terms(self.nets.picture_critic, real, fake, style, recipe, self._autocast, subjects),
            **self._perceptual.terms(ours, theirs),
            "style": recipe.style_weight * F.l1_loss(self._encoder.style_of(ours.statistics), style),
            "layout": recipe.layout_weight * shading_loss(redrawn, *sources[:2], kept),
            **self._reconstruction(rebuilt, targets.first(few), [x[:few] for x in theirs.maps]),
            **self._recolouring(recoloured, sources.first(few), theirs.statistics[:few], dyed),
            **self._regularisers(*painting[:2]),
        }
        if self.nets.plan.masked:
            terms["growth"] = growth_loss(alpha, cover, crossing.keep, recipe.growth)
        return terms

    @torch.no_grad()
    def _described_styles(self, indices: Tensor, rng: torch.Generator) -> Tensor | None:
        encoder, descriptions = self.nets.attribute_encoder, self.examples.descriptions
        if encoder is None or descriptions is None or not self.recipe.described_share:
            return None
        choices = torch.randint(len(descriptions), indices.shape, generator=rng)
        chosen = descriptions[upload(choices, descriptions.device), upload(indices, descriptions.device)]
        styles: Tensor = encoder(chosen, chosen.new_zeros(len(chosen), self.nets.architecture.noise_size))
        return styles

    def _dyed_styles(self, targets: Subjects, statistics: Tensor, dyes: Tensor) -> Tensor:
        """The targets' styles with other colours, as a sentence edits them."""
        images = torch.lerp(targets.images, dyes[:, :3, None, None], dyes[:, 3:, None, None])
        return self._style_with_colours(statistics, targets._replace(images=images))

    def _style_with_colours(self, statistics: Tensor, subjects: Subjects) -> Tensor:
        images, masks, parts = subjects
        return self._encoder.style_of(
            self._encoder.with_colours_of(statistics, images, F.avg_pool2d(masks, 4), parts)
        )

    def _recolouring(
        self, recoloured: Tensor, sources: Subjects, statistics: Tensor, wanted: Tensor
    ) -> Terms:
        architecture, weight = self.nets.architecture, self.recipe.colour_weight
        errors = self._style_with_colours(statistics, sources._replace(images=recoloured)) - wanted
        by_part = errors[:, -architecture.part_values :].unflatten(1, (architecture.parts, -1))[:, :, :3]
        areas = (sources.parts.square() * F.avg_pool2d(sources.masks, 8)).sum(dim=(2, 3)).sqrt() + 1e-3
        colour = (by_part.abs().sum(dim=2) * F.normalize(areas, p=1)).sum(dim=1).mean()
        return {
            "colour": weight * colour,
            "detail": weight * _DETAIL_GAIN * detail_loss(recoloured, *sources[:2]),
        }

    def _subjects(self, indices: Tensor, rng: torch.Generator, hue_turns: Tensor | None = None) -> Subjects:
        device, cache = self.examples.device, self.cache
        assert cache.parts is not None
        rows, mirrored = upload(indices, device), torch.rand(len(indices), 1, 1, 1, generator=rng) < 0.5
        images, masks = self.examples.images(indices), cache.subjects[rows] / 255
        if hue_turns is not None:
            images = torch.lerp(images, hue_turned(images, hue_turns).clamp(-1, 1), masks)
        layers = (images, masks, cache.parts[rows] / 255)
        return Subjects(*(torch.where(upload(mirrored, device), x.flip(3), x) for x in layers))

    def _paint(
        self, sources: Subjects, keep: Tensor, style: Tensor, freedom: Tensor | float = 1.0
    ) -> Painting:
        generator, cover = self.nets.generator, coverage(sources.masks)
        sketch = sketch_of(sources.images, cover, keep, generator.masked)
        with self._autocast():
            content = self.nets.content_encoder.encode(sketch)
            return generator.paint(
                content, style, sources.images, cover, sources.parts, keep, sketch, freedom
            )

    def _statistics(self, maps: list[Tensor], subjects: Subjects) -> Tensor:
        return self._encoder.statistics_with_parts(maps, F.avg_pool2d(subjects.masks, 4), subjects.parts)

    def _features(self, subjects: Subjects) -> Features:
        maps = self._encoder.maps(subjects.images)
        inside = F.avg_pool2d(subjects.masks, 4)
        return self._perceptual.features(subjects.images, maps, inside, self._statistics(maps, subjects))

    def _reconstruction(self, rebuilt: Tensor, real: Subjects, real_maps: list[Tensor]) -> Terms:
        maps = (self._encoder.maps(rebuilt), real_maps)
        return foreground_reconstruction_terms((rebuilt, real.images), maps, real.masks, self.recipe)


def _shading_kept(keep: Tensor, at_one_half: float) -> Tensor:
    """The target correlation with the source's shading. It does not bind at a `keep` of 0, and is 1 at 1."""
    return torch.minimum(2 * keep * at_one_half, 1 - 2 * (1 - keep) * (1 - at_one_half)) - (keep == 0).float()
