"""Builds the networks that differ between the model families. `plans.py` has their layers."""

from collections.abc import Callable

from torch import nn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.critics import PatchCritic, ProjectedCritic
from zstgan.nets.generator import ContentEncoder, Generator, SubjectContentEncoder, SubjectGenerator
from zstgan.nets.redrawing import FrameRedrawer, Redrawer, SubjectRedrawer
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.sketch import SKETCH_CHANNELS
from zstgan.nets.tracing import PIXEL_AXES, FreeAxes
from zstgan.nets.transformer import transformer_width
from zstgan.nets.visual import (
    BackboneEncoder,
    ConvolutionalEncoder,
    PartsEncoder,
    StatisticsEncoder,
    VisualEncoder,
)

CustomGenerator = Callable[[Architecture, int, int], nn.Module]
"""A user's class. It takes the numbers of its input and output channels."""


def build_redrawer(plan: Plan, architecture: Architecture, custom: CustomGenerator | None = None) -> Redrawer:
    def generator_module(inputs: int) -> nn.Module | None:
        return custom(architecture, inputs, 4 if plan.masked else 3) if custom else None

    if plan.sketched:
        return SubjectRedrawer(
            SubjectContentEncoder(plan),
            SubjectGenerator(plan, architecture, generator_module(SKETCH_CHANNELS)),
        )
    return FrameRedrawer(ContentEncoder(plan), Generator(plan, architecture, generator_module(3)))


def traced_shapes(plan: Plan, architecture: Architecture) -> tuple[list[tuple[int, int, int]], FreeAxes]:
    """The batch, height and width to trace `redraw` at, then those to check it at; and its free axes."""
    size, stride = architecture.size, plan.stride
    if plan.sketched:  # Only the batch of a crop is free, so one case of another batch proves a trace.
        return [(2, size, size), (1, size, size)], {}
    shapes = [(2, 8 * stride, 12 * stride), (1, size, size), (3, 5 * stride, 13 * stride)]
    return shapes, {"pixels": PIXEL_AXES, "output": PIXEL_AXES}


def build_visual_encoder(architecture: Architecture) -> VisualEncoder:
    if architecture.backbone is None:
        return ConvolutionalEncoder(architecture)
    encoder = PartsEncoder if architecture.finds_subjects else BackboneEncoder
    return encoder(architecture, architecture.backbone)


def build_segmenter(architecture: Architecture) -> Segmenter | None:
    return Segmenter(architecture) if architecture.finds_subjects else None


def build_image_critic(architecture: Architecture, encoder: VisualEncoder) -> ProjectedCritic | PatchCritic:
    if architecture.critic == "patch":
        return PatchCritic(architecture)
    assert isinstance(encoder, StatisticsEncoder)
    depths = architecture.guide_depths if architecture.finds_subjects else ()
    widths = [transformer_width(architecture.guide) for _ in depths]
    return ProjectedCritic(architecture, encoder.backbone.channels + widths)
