"""Whether a translation is like its target, in three views.

A generator that answers to one network learns that network's blind spots, and E_v's style spends most of its
length on what varies within a class.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from zstgan.config import Architecture, TranslateRecipe
from zstgan.nets.subject import Standardise
from zstgan.nets.transformer import Transformer
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.examples import Examples
from zstgan.training.likeness import cosine_loss, parts_loss, total_over
from zstgan.training.stage import Terms
from zstgan.training.survey import Survey
from zstgan.training.warm_start import thinned, within_class_damping

_FIRST_PART_MAP = 2
_GUIDE_SIDE = 128
_MEASURED_PICTURES = 128
_WHOLE_AGAINST_PARTS = 0.5


class Seen(NamedTuple):
    """Pictures, and what the backbone makes of them."""

    pictures: Tensor
    maps: list[Tensor]
    subject: Tensor
    statistics: Tensor


class Guidance:
    """Nothing here learns. It is measured again when a run resumes."""

    @torch.no_grad()
    def __init__(
        self,
        recipe: TranslateRecipe,
        encoder: BackboneEncoder,
        examples: Examples,
        survey: Survey,
        *,
        bf16: bool,
    ) -> None:
        self._recipe, self._standardise = recipe, encoder.standardise
        self._guide = _Guide(encoder.architecture, examples, bf16=bf16) if recipe.guide_weight else None
        samples = encoder.standardise(thinned(survey.statistics))
        # Traits are the backbone's statistics, with the directions that vary within a class damped.
        self._to_traits = within_class_damping(samples, thinned(examples.labels), 1.0)

    def terms(self, ours: Seen, theirs: Seen) -> Terms:
        recipe = self._recipe
        parts = parts_loss(
            ours.maps[_FIRST_PART_MAP:], ours.subject, theirs.maps[_FIRST_PART_MAP:], theirs.subject
        )
        traits = self._standardise(torch.cat([ours.statistics, theirs.statistics])) @ self._to_traits
        terms = {
            "parts": recipe.parts_weight * parts,
            "traits": recipe.traits_weight * cosine_loss(*traits.chunk(2)),
        }
        if self._guide is not None:
            terms["guide"] = recipe.guide_weight * self._guide.loss(ours, theirs)
        return terms


class _Guide:
    """A transformer, which weighs shape more than the backbone does."""

    def __init__(self, architecture: Architecture, examples: Examples, *, bf16: bool) -> None:
        network = Transformer(architecture.guide, min(architecture.size, _GUIDE_SIDE))
        self._network = network.to(examples.device, torch.bfloat16 if bf16 else torch.float32)
        sample = torch.linspace(0, len(examples) - 1, min(len(examples), _MEASURED_PICTURES)).long()
        self._standardise = nn.ModuleList()
        for level in zip(*(network(examples.pictures(indices)) for indices in sample.split(16)), strict=True):
            standardise = Standardise(level[0].shape[1]).to(examples.device)
            standardise.fit(torch.cat(level))
            self._standardise.append(standardise)

    def loss(self, ours: Seen, theirs: Seen) -> Tensor:
        """Of parts, and in all."""
        our_maps, their_maps = self._maps(ours.pictures), self._maps(theirs.pictures)
        whole = cosine_loss(total_over(ours.subject, our_maps), total_over(theirs.subject, their_maps))
        return parts_loss(our_maps, ours.subject, their_maps, theirs.subject) + _WHOLE_AGAINST_PARTS * whole

    def _maps(self, pictures: Tensor) -> list[Tensor]:
        maps = self._network(pictures)
        return [standardise(x) for standardise, x in zip(self._standardise, maps, strict=True)]
