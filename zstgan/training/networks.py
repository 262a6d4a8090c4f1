"""All the networks of a run."""

import copy
from collections.abc import Iterable
from typing import Any, Generic, TypeVar, cast

from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.critics import ProjectedCritic, StyleCritic
from zstgan.nets.families import build_image_critic, build_redrawer, build_segmenter, build_visual_encoder
from zstgan.nets.generator import SubjectGenerator
from zstgan.nets.plans import make_plan
from zstgan.nets.redrawing import Redrawer, Subject
from zstgan.nets.visual import PartsEncoder, VisualEncoder
from zstgan.nets.words import WordEncoder
from zstgan.training.custom_generator import import_generator

Encoder = TypeVar("Encoder", bound=VisualEncoder)
GeneratorT = TypeVar("GeneratorT", bound=nn.Module)
Critic = TypeVar("Critic", bound=nn.Module)

STYLE_SPACE = ("finder", "visual_encoder")
"""The networks that define the style space. The segmenter is one, through its parts."""
STYLE_ENCODERS = (*STYLE_SPACE, "attribute_encoder", "word_encoder")
"""The last two only map into it."""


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
        custom = import_generator(architecture.generator) if architecture.generator else None
        redrawer = build_redrawer(self.plan, architecture, custom)
        self._redrawer_class = type(redrawer)
        self.content_encoder: Any = redrawer.content_encoder
        self.generator = cast(GeneratorT, redrawer.generator)
        self.visual_encoder = cast(Encoder, build_visual_encoder(architecture))
        self.classifier = nn.Linear(architecture.style_size, classes)
        self.attribute_encoder = (
            AttributeEncoder(architecture, description_size) if description_size else None
        )
        self.style_critic = StyleCritic(architecture, description_size) if description_size else None
        self.picture_critic = cast(Critic, build_image_critic(architecture, self.visual_encoder))
        self.finder = build_segmenter(architecture)
        self.word_encoder = WordEncoder(word_size, architecture.style_size) if word_size else None
        self.ema_content_encoder = copy.deepcopy(self.content_encoder).requires_grad_(False)
        self.ema_generator = copy.deepcopy(self.generator).eval().requires_grad_(False)

    def styles_of(self, images: Tensor) -> Tensor:
        styles: Tensor = self.visual_encoder(images, *self.subject_of(images)[:2])
        return styles

    def subject_of(self, source: Tensor) -> Subject:
        if self.finder is None:
            return ()
        found = self.finder.segment(source)
        return found.main_mask(), found.parts, source.new_full((len(source), 1), self.architecture.keep)

    def redrawer(self) -> Redrawer:
        return self._redrawer_class(self.content_encoder, self.generator)

    def ema_redrawer(self) -> Redrawer:
        return self._redrawer_class(self.ema_content_encoder, self.ema_generator)

    def present(self, names: Iterable[str]) -> dict[str, nn.Module]:
        """Those of the named networks that this run has."""
        return {name: network for name in names if (network := getattr(self, name)) is not None}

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
