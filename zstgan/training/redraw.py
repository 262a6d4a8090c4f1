"""Stage 2 of the subject family: E_i and G learn to paint a subject's sketch in a style.

They never see the subject's colours, so rebuilding a picture in its own style already teaches colouring. Such
paired steps come first, as they need no critic. Crossed steps, in another picture's style, teach its pattern.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import TranslateRecipe
from zstgan.nets.critics import ProjectedCritic
from zstgan.nets.devices import upload
from zstgan.nets.generator import Painting, SubjectGenerator
from zstgan.nets.sketch import coverage, sketch_of
from zstgan.nets.visual import PartsEncoder
from zstgan.ops.warping import warp_reference
from zstgan.training.examples import Examples
from zstgan.training.generating import GeneratingStage
from zstgan.training.guidance import Guidance, Seen
from zstgan.training.judging import hinge_terms, random_views
from zstgan.training.likeness import relief_loss
from zstgan.training.networks import Networks
from zstgan.training.stage import Terms
from zstgan.training.survey import Survey
from zstgan.training.warm_start import class_means

_HUE_SHARE = 0.2
_MOST_HUE_TURN = 1.2
_CLASS_MEAN_SHARE = 0.3
_PERCEPTUAL_MAPS = slice(1, 3)


class Subjects(NamedTuple):
    pictures: Tensor
    masks: Tensor
    parts: Tensor


@dataclass(frozen=True)
class Crossing:
    targets: Subjects
    class_styles: Tensor
    blend: Tensor
    """How far each target's style moves to its class's mean, since a description gives such a style."""
    views: Tensor


@dataclass(frozen=True)
class RedrawBatch:
    sources: Subjects
    keep: Tensor
    crossing: Crossing | None
    """None in a paired step."""


class RedrawStage(GeneratingStage[RedrawBatch]):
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
        assert survey is not None and isinstance(nets.visual_encoder, PartsEncoder)
        self._encoder, self._survey = nets.visual_encoder, survey
        self._class_styles = class_means(self._encoder.style_of(survey.statistics), examples.labels)
        self._guidance = Guidance(recipe, self._encoder, examples, survey, bf16=bf16)

    def rests_networks(self) -> bool:
        return self.recipe.paired_share > 0

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> RedrawBatch:
        count, examples = self.recipe.batch_size, self.examples
        sources, targets = examples.sample(2 * count, rng).chunk(2)
        keep, hue, turn, blend = upload(torch.rand(4, count, 1, generator=rng), examples.device)
        turns = (hue < _HUE_SHARE) * (2 * turn - 1) * _MOST_HUE_TURN
        keep = (1.5 * keep - 0.5).clamp(min=0)
        if fraction < self.recipe.paired_share:
            return RedrawBatch(_with_hue_turned(self._subjects(sources, rng), turns), keep, None)
        crossing = Crossing(
            targets=_with_hue_turned(self._subjects(targets, rng), turns),
            class_styles=self._class_styles[upload(examples.labels[targets], examples.device)],
            blend=(1 - blend / _CLASS_MEAN_SHARE).clamp(min=0).sqrt() * (turns == 0),
            views=upload(random_views(count, rng), examples.device),
        )
        return RedrawBatch(self._subjects(sources, rng), keep, crossing)

    def losses(self, batch: RedrawBatch) -> Terms:
        sources, crossing, count = batch.sources, batch.crossing, len(batch.keep)
        if crossing is None:
            real = self._encoder.maps(sources.pictures)
            style = self._encoder.style_of(self._statistics(real, sources))
            painting = self._paint(sources, batch.keep, style)
            return self._rebuilding(painting.picture, sources, real) | self._regularisers(*painting[:2])

        # A target or two are rebuilt in the same pass: their features and styles are at hand. They keep
        # at least half of their relief, since with less the best rebuilding is a blur.
        own = max(1, round(self.recipe.self_share * count))
        targets = _viewed(crossing.targets, crossing.views)
        theirs = self._see(targets)
        shown = self._encoder.style_of(theirs.statistics)
        style = torch.lerp(shown, crossing.class_styles, crossing.blend)
        rebuilt = Subjects(*(x[:own] for x in targets))
        both = Subjects(*map(torch.cat, zip(sources, rebuilt, strict=True)))
        painting = self._paint(
            both, torch.cat([batch.keep, (1 + batch.keep[:own]) / 2]), torch.cat([style, shown[:own]])
        )
        redrawn, kept = painting.picture[:count], self.recipe.layout_kept * batch.keep[:, 0]
        ours = self._see(_viewed(sources._replace(pictures=redrawn), crossing.views))

        critic = self.nets.picture_critic
        assert isinstance(critic, ProjectedCritic)
        real, fake = ([*seen.maps, *seen.guide_maps] for seen in (theirs, ours))
        return {
            **hinge_terms(
                critic, real, fake, style, self.recipe, self._autocast, (theirs.subject, ours.subject)
            ),
            **self._guidance.terms(ours, theirs),
            "style": self.recipe.style_weight * F.l1_loss(self._encoder.style_of(ours.statistics), style),
            "layout": self.recipe.layout_weight * relief_loss(redrawn, *sources[:2], kept),
            **self._rebuilding(painting.picture[count:], rebuilt, [x[:own] for x in theirs.maps]),
            **self._regularisers(*painting[:2]),
        }

    def _subjects(self, indices: Tensor, rng: torch.Generator) -> Subjects:
        device, survey = self.examples.device, self._survey
        assert survey.parts is not None
        rows, mirrored = (
            upload(indices, device),
            upload(torch.rand(len(indices), 1, 1, 1, generator=rng) < 0.5, device),
        )
        layers = (self.examples.pictures(indices), survey.subjects[rows] / 255, survey.parts[rows] / 255)
        return Subjects(*(torch.where(mirrored, x.flip(3), x) for x in layers))

    def _paint(self, sources: Subjects, keep: Tensor, style: Tensor) -> Painting:
        generator, cover = self.nets.generator, coverage(sources.masks)
        assert isinstance(generator, SubjectGenerator)
        sketch = sketch_of(sources.pictures, cover, keep)
        with self._autocast():
            content = self.nets.content_encoder.encode(sketch)
            return generator.paint(content, style, sources.pictures, cover, sources.parts, sketch)

    def _statistics(self, maps: list[Tensor], subjects: Subjects) -> Tensor:
        return self._encoder.statistics_with_parts(maps, F.avg_pool2d(subjects.masks, 4), subjects.parts)

    def _see(self, subjects: Subjects) -> Seen:
        maps = self._encoder.maps(subjects.pictures)
        inside = F.avg_pool2d(subjects.masks, 4)
        return self._guidance.see(subjects.pictures, maps, inside, self._statistics(maps, subjects))

    def _rebuilding(self, rebuilt: Tensor, real: Subjects, real_maps: list[Tensor]) -> Terms:
        """L1, and a perceptual loss (Johnson et al., 2016), each over the subject's area."""
        recipe, area = self.recipe, real.masks.mean() + 0.05
        pairs = zip(self._encoder.maps(rebuilt)[_PERCEPTUAL_MAPS], real_maps[_PERCEPTUAL_MAPS], strict=True)
        perceptual = torch.stack([F.l1_loss(*pair) for pair in pairs]).mean()
        return {
            "self_reconstruction": recipe.reconstruction_weight * F.l1_loss(rebuilt, real.pictures) / area,
            "perceptual": recipe.perceptual_weight * perceptual / area,
        }


def _viewed(subjects: Subjects, views: Tensor) -> Subjects:
    pictures, masks, parts = subjects
    return Subjects(ops.warp(pictures, views), warp_reference(masks, views), warp_reference(parts, views))


def _with_hue_turned(subjects: Subjects, radians: Tensor) -> Subjects:
    """About the grey axis, inside the mask: classes that the data lacks."""
    pictures, radians = subjects.pictures, radians[:, :, None, None]
    grey, across = pictures.mean(dim=1, keepdim=True), (pictures.roll(1, 1) - pictures.roll(-1, 1)) / 3**0.5
    turned = (grey + (pictures - grey) * radians.cos() + across * radians.sin()).clamp(-1, 1)
    return subjects._replace(pictures=torch.lerp(pictures, turned, subjects.masks))
