"""All the networks of a run."""

import copy

import torch
from torch import Tensor, nn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.critics import PatchCritic, ProjectedCritic, StyleCritic
from zstgan.nets.finder import Finder
from zstgan.nets.generator import build_content_encoder, build_generator
from zstgan.nets.plans import make_plan
from zstgan.nets.transformer import transformer_width
from zstgan.nets.visual import StatisticsEncoder, build_visual_encoder


class Networks(nn.Module):
    """The paper's seven, any finder, and the EMA of E_i and G. E_a and D_s need descriptions."""

    def __init__(
        self, architecture: Architecture, classes: int, description_size: int | None, plan: Plan | None = None
    ) -> None:
        super().__init__()
        self.architecture, self.plan = architecture, plan or make_plan(architecture)
        self.content_encoder = build_content_encoder(self.plan)
        self.generator = build_generator(self.plan, architecture)
        self.visual_encoder = build_visual_encoder(architecture)
        self.classifier = nn.Linear(architecture.style_size, classes)
        self.attribute_encoder = (
            AttributeEncoder(architecture, description_size) if description_size else None
        )
        self.style_critic = StyleCritic(architecture, description_size) if description_size else None
        self.picture_critic = self._picture_critic()
        self.finder = Finder(architecture) if architecture.finds_subjects else None
        self.average_content_encoder = copy.deepcopy(self.content_encoder).requires_grad_(False)
        self.average_generator = copy.deepcopy(self.generator).requires_grad_(False)

    def _picture_critic(self) -> ProjectedCritic | PatchCritic:
        architecture, visual = self.architecture, self.visual_encoder
        if architecture.critic == "patch" or not isinstance(visual, StatisticsEncoder):
            return PatchCritic(architecture)
        guide = (
            [transformer_width(architecture.guide)] * len(architecture.guide_depths)
            if architecture.finds_subjects
            else []
        )
        return ProjectedCritic(architecture, visual.backbone.channels + guide)

    def styles_of(self, pictures: Tensor) -> Tensor:
        found = self.finder.find(pictures)[:2] if self.finder else ()
        styles: Tensor = self.visual_encoder(pictures, *found)
        return styles

    def redraw(self, picture: Tensor, styles: Tensor) -> Tensor:
        """One picture in each style, as the released model would."""
        given = [picture[None]]
        if self.finder:
            given += [*self.finder.find(given[0])[:2], picture.new_full((1, 1), self.architecture.keep)]
        source, *found = (x.expand(len(styles), *x.shape[1:]) for x in given)
        content = self.average_content_encoder(source, *found[::2])  # E_i takes no parts.
        results: Tensor = self.average_generator(content, styles, source, *found)
        return results

    def style_encoders(self) -> dict[str, nn.Module]:
        """Those that decide what a style means. The finder does, by its parts."""
        names = ("visual_encoder", "attribute_encoder", "finder")
        return {name: encoder for name in names if (encoder := getattr(self, name)) is not None}

    def released(self) -> dict[str, nn.Module]:
        """Those that go into the model folder."""
        averages = {"content_encoder": self.average_content_encoder, "generator": self.average_generator}
        return averages | self.style_encoders()

    @torch.no_grad()
    def update_averages(self, share: float) -> None:
        averages = [*self.average_content_encoder.parameters(), *self.average_generator.parameters()]
        current = [*self.content_encoder.parameters(), *self.generator.parameters()]
        torch._foreach_lerp_(averages, current, share)  # type: ignore[arg-type]

    def are_finite(self) -> bool:
        return all(bool(tensor.isfinite().all()) for tensor in self.state_dict().values())
