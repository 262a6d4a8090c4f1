"""All the networks of a run."""

import copy

import torch
from torch import nn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.critics import PatchCritic, ProjectedCritic, StyleCritic
from zstgan.nets.generator import ContentEncoder, Generator
from zstgan.nets.plans import make_plan
from zstgan.nets.visual import BackboneEncoder, build_visual_encoder


class Networks(nn.Module):
    """The paper's seven, and the averages of E_i and G. With no descriptions there is no E_a or D_s."""

    def __init__(
        self, architecture: Architecture, classes: int, description_size: int | None, plan: Plan | None = None
    ) -> None:
        super().__init__()
        self.architecture, self.plan = architecture, plan or make_plan(architecture)
        self.content_encoder = ContentEncoder(self.plan)
        self.generator = Generator(self.plan, architecture)
        self.visual_encoder = build_visual_encoder(architecture)
        self.classifier = nn.Linear(architecture.style_size, classes)
        self.attribute_encoder = (
            AttributeEncoder(architecture, description_size) if description_size else None
        )
        self.style_critic = StyleCritic(architecture, description_size) if description_size else None
        self.picture_critic = (
            ProjectedCritic(architecture, self.visual_encoder.backbone.channels)
            if architecture.critic == "projected" and isinstance(self.visual_encoder, BackboneEncoder)
            else PatchCritic(architecture)
        )
        self.average_content_encoder = copy.deepcopy(self.content_encoder).requires_grad_(False)
        self.average_generator = copy.deepcopy(self.generator).requires_grad_(False)

    def style_encoders(self) -> dict[str, nn.Module]:
        both = {"visual_encoder": self.visual_encoder, "attribute_encoder": self.attribute_encoder}
        return {name: encoder for name, encoder in both.items() if encoder is not None}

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
