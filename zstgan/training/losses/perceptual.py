"""Perceptual losses (Johnson et al., 2016): images are compared by the features of frozen networks.

A translation is held to its target in three ways, since a generator that answers to one network learns that
network's blind spots, and E_v's style spends most of its length on what varies within a class.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from zstgan.config import Architecture, TranslateRecipe
from zstgan.nets.standardise import Standardise
from zstgan.nets.transformer import Transformer
from zstgan.nets.visual import StatisticsEncoder
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.losses.matching import cosine_loss, parts_loss, total_over
from zstgan.training.losses.terms import Terms
from zstgan.training.statistics import thinned, within_class_damping

_FIRST_PART_MAP = 2
_ALIGNED_MAPS = slice(1, 3)
_FEATURE_NETWORK_SIDE = 128
_MEASURED_IMAGES = 128


def aligned_perceptual_loss(maps: list[Tensor], real_maps: list[Tensor]) -> Tensor:
    """Each image's L1 on E_v's finer maps, for images that should agree place by place."""
    pairs = zip(maps[_ALIGNED_MAPS], real_maps[_ALIGNED_MAPS], strict=True)
    return torch.stack([(ours - real).abs().mean(dim=(1, 2, 3)) for ours, real in pairs]).mean(dim=0)


class Features(NamedTuple):
    """The backbone's and the feature network's features of a batch of images."""

    maps: list[Tensor]
    transformer_maps: list[Tensor]
    subject: Tensor
    statistics: Tensor


class PerceptualLoss:
    """The perceptual loss between a translation and its target. It has no state to save or to train."""

    @torch.no_grad()
    def __init__(
        self,
        recipe: TranslateRecipe,
        encoder: StatisticsEncoder,
        examples: Examples,
        cache: FeatureCache,
        *,
        bf16: bool,
        needs_transformer_maps: bool = False,
    ) -> None:
        self._recipe, self._standardise = recipe, encoder.standardise
        is_needed = recipe.guide_weight or needs_transformer_maps
        self._feature_network = (
            _FeatureNetwork(encoder.architecture, examples, bf16=bf16) if is_needed else None
        )
        samples = encoder.standardise(thinned(cache.statistics))
        # Traits are the backbone's statistics, with the directions that vary within a class damped.
        self._to_traits = within_class_damping(samples, thinned(examples.labels), 1.0)

    def features(self, images: Tensor, maps: list[Tensor], subject: Tensor, statistics: Tensor) -> Features:
        return Features(
            maps, self._feature_network.maps(images) if self._feature_network else [], subject, statistics
        )

    def terms(self, ours: Features, theirs: Features) -> Terms:
        recipe = self._recipe
        parts = parts_loss(
            ours.maps[_FIRST_PART_MAP:], ours.subject, theirs.maps[_FIRST_PART_MAP:], theirs.subject
        )
        traits = self._standardise(torch.cat([ours.statistics, theirs.statistics])) @ self._to_traits
        terms = {
            "parts": recipe.parts_weight * parts,
            "traits": recipe.traits_weight * cosine_loss(*traits.chunk(2)),
        }
        if recipe.guide_weight:
            whole = cosine_loss(*(total_over(each.subject, each.transformer_maps) for each in (ours, theirs)))
            parts = parts_loss(ours.transformer_maps, ours.subject, theirs.transformer_maps, theirs.subject)
            terms["guide"] = recipe.guide_weight * (parts + recipe.guide_mean_share * whole)
        return terms


class _FeatureNetwork:
    """A transformer, which weighs shape more than the backbone does."""

    def __init__(self, architecture: Architecture, examples: Examples, *, bf16: bool) -> None:
        size = architecture.size
        network = Transformer(
            architecture.guide,
            max(min(size, _FEATURE_NETWORK_SIDE), size * 39 // 64),
            architecture.guide_depths,
        )
        self._network = network.to(examples.device, torch.bfloat16 if bf16 else torch.float32)
        sample = examples.spread(_MEASURED_IMAGES)
        self._standardise = nn.ModuleList()
        for level in zip(*(network(examples.images(indices)) for indices in sample.split(16)), strict=True):
            standardise = Standardise(level[0].shape[1]).to(examples.device)
            standardise.fit(torch.cat(level))
            self._standardise.append(standardise)

    def maps(self, images: Tensor) -> list[Tensor]:
        maps = self._network(images)
        return [standardise(x) for standardise, x in zip(self._standardise, maps, strict=True)]
