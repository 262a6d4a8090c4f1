"""All the networks of a run."""

import copy
from typing import Any, Generic, TypeVar, cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.critics import PatchCritic, ProjectedCritic, StyleCritic
from zstgan.nets.generator import SubjectGenerator, build_content_encoder, build_generator
from zstgan.nets.plans import make_plan
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.transformer import transformer_width
from zstgan.nets.visual import PartsEncoder, StatisticsEncoder, VisualEncoder, build_visual_encoder
from zstgan.nets.words import WordEncoder
from zstgan.training.custom_generator import build_custom_generator

Encoder = TypeVar("Encoder", bound=VisualEncoder)
GeneratorT = TypeVar("GeneratorT", bound=nn.Module)
Critic = TypeVar("Critic", bound=nn.Module)
Subject = tuple[Tensor, ...]
"""The networks' inputs beside an image: its mask, parts and `keep`. Empty for a model with no segmenter."""


class FullGenerator(nn.Module):
    """E_i and G."""

    def __init__(self, content_encoder: nn.Module, generator: nn.Module) -> None:
        super().__init__()
        self.content_encoder, self.generator = content_encoder, generator

    def forward(self, source: Tensor, styles: Tensor, subject: Subject) -> Tensor:
        """Draws `source`, a batch of one image, in each style."""

        def for_each(x: Tensor) -> Tensor:
            return x.expand(len(styles), *x.shape[1:])

        content = self.content_encoder(source, *subject[::2])  # It takes no parts.
        content = for_each(content).contiguous(memory_format=torch.channels_last)
        results: Tensor = self.generator(content, styles, *map(for_each, (source, *subject)))
        return results


class Networks(nn.Module, Generic[Encoder, GeneratorT, Critic]):
    """The paper's seven networks, any segmenter and word encoder, and the EMA of E_i and G.

    The type parameters are the classes of E_v, G and D_d, which the architecture decides.
    """

    def __init__(
        self,
        architecture: Architecture,
        classes: int,
        description_size: int | None,
        plan: Plan | None = None,
        word_size: int | None = None,
    ) -> None:
        super().__init__()
        self.architecture, self.plan = architecture, plan or make_plan(architecture)
        self.content_encoder = build_content_encoder(self.plan)
        custom = build_custom_generator(architecture, self.plan)
        self.generator = cast(GeneratorT, build_generator(self.plan, architecture, custom))
        self.visual_encoder = cast(Encoder, build_visual_encoder(architecture))
        self.classifier = nn.Linear(architecture.style_size, classes)
        self.attribute_encoder = (
            AttributeEncoder(architecture, description_size) if description_size else None
        )
        self.style_critic = StyleCritic(architecture, description_size) if description_size else None
        self.picture_critic = cast(Critic, self._image_critic())
        self.finder = Segmenter(architecture) if architecture.finds_subjects else None
        self.word_encoder = WordEncoder(word_size, architecture.style_size) if word_size else None
        self.ema_content_encoder = copy.deepcopy(self.content_encoder).requires_grad_(False)
        self.ema_generator = copy.deepcopy(self.generator).eval().requires_grad_(False)

    def _image_critic(self) -> ProjectedCritic | PatchCritic:
        architecture = self.architecture
        if architecture.critic == "patch":
            return PatchCritic(architecture)
        visual = cast(StatisticsEncoder, self.visual_encoder)
        guide = (
            [transformer_width(architecture.guide)] * len(architecture.guide_depths)
            if architecture.finds_subjects
            else []
        )
        return ProjectedCritic(architecture, visual.backbone.channels + guide)

    def styles_of(self, images: Tensor) -> Tensor:
        styles: Tensor = self.visual_encoder(images, *self.subject_of(images)[:2])
        return styles

    def subject_of(self, source: Tensor) -> Subject:
        if self.finder is None:
            return ()
        found = self.finder.segment(source)
        return found.main_mask(), found.parts, source.new_full((len(source), 1), self.architecture.keep)

    def ema_full_generator(self) -> FullGenerator:
        return FullGenerator(self.ema_content_encoder, self.ema_generator)

    def redraw(self, image: Tensor, styles: Tensor) -> Tensor:
        """One image in each style, by the EMA of the weights."""
        results: Tensor = self.ema_full_generator()(image[None], styles, self.subject_of(image[None]))
        return results

    def style_encoders(self) -> dict[str, nn.Module]:
        """The networks that a style depends on. The segmenter is one, through its parts."""
        names = ("visual_encoder", "attribute_encoder", "word_encoder", "finder")
        return {name: encoder for name in names if (encoder := getattr(self, name)) is not None}

    def update_ema(self, decay: float) -> None:
        """The exponential moving average of the weights (Yazici et al., 2019) is what a model folder gets."""
        ema: list[Tensor] = [*self.ema_content_encoder.parameters(), *self.ema_generator.parameters()]
        current: list[Tensor] = [*self.content_encoder.parameters(), *self.generator.parameters()]
        get_ema_multi_avg_fn(decay)(ema, current, None)
        for averaged, own in zip(self.ema_generator.buffers(), self.generator.buffers(), strict=True):
            averaged.copy_(own)  # Such as a custom generator's batch norm statistics.

    def are_finite(self) -> bool:
        return all(bool(tensor.isfinite().all()) for tensor in self.state_dict().values())


AnyNetworks = Networks[VisualEncoder, Any, Any]
SubjectNetworks = Networks[PartsEncoder, SubjectGenerator, ProjectedCritic]
