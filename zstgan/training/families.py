"""The steps of training that depend on the architecture."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from zstgan.config import Architecture, GeneratorFamily
from zstgan.reporting import Reporter
from zstgan.training.init.foreground import teach_foreground_head
from zstgan.training.init.preparation import Preparation
from zstgan.training.init.segmentation.distillation import teach_segmenter
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.feature_cache import FeatureCache, cache_with_foreground, cache_with_parts
from zstgan.training.networks import Networks
from zstgan.training.stages.generating import GeneratingStage
from zstgan.training.stages.redraw import RedrawStage
from zstgan.training.stages.translate import PatchTranslateStage, ProjectedTranslateStage


@dataclass(frozen=True)
class Family:
    teach_foreground: Callable[[Networks[Any, Any, Any], Preparation], None]
    """Runs once, before the first step."""
    cache_features: Callable[[Networks[Any, Any, Any], Examples, Reporter], FeatureCache | None]
    stage_2: type[GeneratingStage[Any]]
    uses_cuda_graphs: bool = True
    stores_typical_styles: bool = False
    """Whether a seen class's stored style comes from its most alike images, and not from descriptions."""


def _nothing(*_: object) -> None:
    """An E_v that is trained from scratch has no foreground mask, and no frozen features to cache."""


def family_of(architecture: Architecture) -> Family:
    if architecture.finds_subjects:
        return Family(teach_segmenter, cache_with_parts, RedrawStage, stores_typical_styles=True)
    stage = ProjectedTranslateStage if architecture.critic == "projected" else PatchTranslateStage
    uses_cuda_graphs = architecture.family is not GeneratorFamily.PAPER
    if architecture.backbone is None:
        return Family(_nothing, _nothing, stage, uses_cuda_graphs)
    return Family(teach_foreground_head, cache_with_foreground, stage, uses_cuda_graphs)


def preset_for(architecture: Architecture) -> str:
    """The default preset for resuming or fine-tuning such a model."""
    return "edge" if architecture.finds_subjects else "small"
