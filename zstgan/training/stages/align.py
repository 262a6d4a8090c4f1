"""Stage 1: E_v and E_a learn to give an image and its description the same style.

The losses are those of ZstGAN (Lin et al., 2021): WGAN-GP between the two, and a classifier on each.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import AlignRecipe
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.devices import upload
from zstgan.training.losses.style import style_loss
from zstgan.training.losses.terms import Terms, frozen
from zstgan.training.stages.stage import Stage, parameter_group
from zstgan.training.statistics import class_means, thinned

_LEAST_OF_THE_MEAN = 0.7


@dataclass(frozen=True)
class AlignBatch:
    inputs: Tensor
    """Images, or over a backbone their statistics."""
    labels: Tensor
    descriptions: Tensor | None
    """None while only the classification loss trains."""
    noise: Tensor
    mix: Tensor
    encoders_learn: bool


class AlignStage(Stage[AlignBatch]):
    name = "align"
    recipe: AlignRecipe

    def __post_init__(self) -> None:
        super().__post_init__()
        encoder, examples, self._sample_descriptions = self.nets.attribute_encoder, self.examples, None
        if encoder is not None and examples.descriptions is not None:
            self._sample_descriptions = DescriptionSampler(
                self.recipe, encoder, examples.descriptions, examples.labels
            )

    def parameter_groups(self) -> list[dict[str, Any]]:
        recipe, nets = self.recipe, self.nets
        groups = [parameter_group(nets.visual_encoder.trainable, recipe.visual_learning_rate, recipe.betas)]
        if not nets.architecture.domain_codes:
            groups.append(parameter_group(nets.classifier, recipe.critic_learning_rate, recipe.betas))
        if nets.attribute_encoder is not None and nets.style_critic is not None:
            groups.append(parameter_group(nets.attribute_encoder, recipe.learning_rate, recipe.betas))
            groups.append(
                parameter_group(nets.style_critic, recipe.critic_learning_rate, recipe.critic_betas)
            )
        return groups

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> AlignBatch:
        examples, count, device = self.examples, self.recipe.batch_size, self.examples.device
        indices = examples.sample(count, rng)
        rows, descriptions = upload(indices, device), None
        if self._sample_descriptions is not None and fraction >= self.recipe.classify_only:
            descriptions = self._sample_descriptions(rows, rng)
        return AlignBatch(
            inputs=examples.images(indices) if self.cache is None else self.cache.statistics[rows],
            labels=upload(examples.labels[indices], device),
            descriptions=descriptions,
            noise=upload(torch.randn(count, self.nets.architecture.noise_size, generator=rng), device),
            mix=upload(torch.rand(count, generator=rng), device),
            encoders_learn=descriptions is None or self.is_generator_step(step),
        )

    def has_unused_parameters(self) -> bool:
        described = self.examples.descriptions is not None
        return described and (self.recipe.classify_only > 0 or super().has_unused_parameters())

    def losses(self, batch: AlignBatch) -> Terms:
        nets, recipe = self.nets, self.recipe
        encoder, critic = nets.attribute_encoder, nets.style_critic
        terms: Terms = {}
        with torch.set_grad_enabled(batch.encoders_learn):
            shown = nets.visual_encoder.style_of(batch.inputs)
        if nets.architecture.domain_codes:  # E_v is the classifier, and there is nothing to align it with.
            codes = F.one_hot(batch.labels, shown.shape[1])
            return {"visual_class": recipe.class_weight * style_loss(shown, codes, nets.architecture)}
        if batch.encoders_learn:
            terms["visual_class"] = recipe.class_weight * F.cross_entropy(
                nets.classifier(shown), batch.labels
            )
        if batch.descriptions is None or encoder is None or critic is None:
            return terms

        with torch.set_grad_enabled(batch.encoders_learn):
            described = encoder(batch.descriptions, batch.noise)
        score = critic.given(encoder.standardise(batch.descriptions))
        real, fake = shown.detach(), described.detach()
        terms["critic"] = score(fake).mean() - score(real).mean()
        terms["penalty"] = recipe.penalty_weight * ops.gradient_penalty(score, real, fake, batch.mix)
        if batch.encoders_learn:
            with frozen(critic), frozen(nets.classifier):
                terms["visual_adversarial"] = score(shown).mean()
                terms["attribute_adversarial"] = -score(described).mean()
                logits = nets.classifier(described)
                terms["attribute_class"] = recipe.class_weight * F.cross_entropy(logits, batch.labels)
            if recipe.anchor_weight:
                typical = encoder(batch.descriptions, torch.zeros_like(batch.noise))
                terms["anchor"] = recipe.anchor_weight * F.mse_loss(typical / recipe.anchor_gain, real)
        return terms


class DescriptionSampler:
    """Samples and augments descriptions, so that E_a generalises to unseen classes."""

    def __init__(
        self, recipe: AlignRecipe, encoder: AttributeEncoder, descriptions: Tensor, labels: Tensor
    ) -> None:
        """`descriptions` are [choices, images, size]."""
        self._recipe, self._descriptions, self._labels = recipe, descriptions, labels.to(descriptions.device)
        self._means = torch.stack([class_means(choice, labels) for choice in descriptions]).mean(dim=0)
        self._noise: Tensor | None = None
        if torch.allclose(thinned(descriptions[0]), self._means[thinned(self._labels)], rtol=1e-3, atol=1e-6):
            # The fewer classes there are to pin each attribute down, the more noise it takes.
            classes, size = self._means.shape
            self._noise = recipe.attribute_noise * math.sqrt(size / classes) / encoder.standardise.gain

    def __call__(self, rows: Tensor, rng: torch.Generator) -> Tensor:
        count, device = len(rows), rows.device
        choices = torch.randint(len(self._descriptions), (count,), generator=rng)
        own = self._descriptions[upload(choices, device), rows]
        if self._noise is not None:
            return own + self._noise * upload(torch.randn(own.shape, generator=rng), device)
        chosen, nearness = torch.rand(2, count, 1, generator=rng)
        shares = (chosen < self._recipe.mean_share) * (1 - (1 - _LEAST_OF_THE_MEAN) * nearness)
        return torch.lerp(own, self._means[self._labels[rows]], upload(shares, device))
