"""Stage 1: E_v and E_a learn to give an image and its description the same style.

The losses are those of ZstGAN (Lin et al., 2021): WGAN-GP between the two, and a classifier on each.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import AlignRecipe
from zstgan.nets.devices import upload
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.losses.style import style_loss
from zstgan.training.losses.terms import Terms, frozen
from zstgan.training.networks import AnyNetworks
from zstgan.training.stages.descriptions import DescriptionSampler
from zstgan.training.stages.stage import Stage, learner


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

    def __init__(
        self,
        recipe: AlignRecipe,
        nets: AnyNetworks,
        examples: Examples,
        cache: FeatureCache | None,
        seed: int,
    ) -> None:
        self.recipe, self.nets, self.examples, self.cache = recipe, nets, examples, cache
        self._sample_descriptions = None
        if nets.attribute_encoder is not None and examples.descriptions is not None:
            self._sample_descriptions = DescriptionSampler(
                recipe, nets.attribute_encoder, examples.descriptions, examples.labels
            )
        learners = [learner(nets.visual_encoder.trainable, recipe.visual_learning_rate, recipe.betas)]
        if not nets.architecture.domain_codes:
            learners.append(learner(nets.classifier, recipe.critic_learning_rate, recipe.betas))
        if nets.attribute_encoder is not None and nets.style_critic is not None:
            learners.append(learner(nets.attribute_encoder, recipe.learning_rate, recipe.betas))
            learners.append(learner(nets.style_critic, recipe.critic_learning_rate, recipe.critic_betas))
        super().__init__(recipe, learners, seed)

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

    def rests_networks(self) -> bool:
        described = self.examples.descriptions is not None
        return described and (self.recipe.classify_only > 0 or super().rests_networks())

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
