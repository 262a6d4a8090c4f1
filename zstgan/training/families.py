"""What differs between the families, as a table of parts. The loop is given one row."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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


@dataclass(frozen=True, kw_only=True)
class Family:
    teach_foreground: Callable[[Networks[Any, Any, Any], Preparation], None]
    """Runs once, before the first step."""
    cache_features: Callable[[Networks[Any, Any, Any], Examples, Reporter], FeatureCache | None]
    stage_2: Callable[..., GeneratingStage[Any]]
    """From the stage's recipe, the networks, the examples, the feature cache, the seed and `bf16`."""
    measures_seen_classes: bool = False
    """Whether a seen class's stored style comes from its training images, before its descriptions."""
    uses_cuda_graphs: bool = True


def _nothing(*_: object) -> None:
    """An E_v that is trained from scratch has no foreground mask, and no frozen features to cache."""


_FAMILIES = {
    GeneratorFamily.PER_SUBJECT: Family(
        teach_foreground=teach_segmenter,
        cache_features=cache_with_parts,
        stage_2=RedrawStage,
        measures_seen_classes=True,
    ),
    GeneratorFamily.WHOLE_FRAME: Family(
        teach_foreground=teach_foreground_head,
        cache_features=cache_with_foreground,
        stage_2=ProjectedTranslateStage,
    ),
    GeneratorFamily.PAPER: Family(
        teach_foreground=_nothing,
        cache_features=_nothing,
        stage_2=PatchTranslateStage,
        uses_cuda_graphs=False,
    ),
}


def family_of(architecture: Architecture) -> Family:
    """By `backbone` and `critic`, a whole-frame family can take the other one's E_v and D_d."""
    family = _FAMILIES[architecture.family]
    if architecture.finds_subjects:
        return family
    encoder = _FAMILIES[GeneratorFamily.WHOLE_FRAME if architecture.backbone else GeneratorFamily.PAPER]
    critic = _FAMILIES[
        GeneratorFamily.WHOLE_FRAME if architecture.critic == "projected" else GeneratorFamily.PAPER
    ]
    return replace(
        family,
        teach_foreground=encoder.teach_foreground,
        cache_features=encoder.cache_features,
        stage_2=critic.stage_2,
    )
