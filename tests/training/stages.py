"""A stage by itself, with first weights that are the same every time."""

import torch

from zstgan.config import amend
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select
from zstgan.reporting import SILENT
from zstgan.training.families import family_of
from zstgan.training.inputs.loading import load_examples
from zstgan.training.networks import Networks
from zstgan.training.stages.align import AlignStage


def make_stage(kind, recipe, drawn, device="cpu"):
    selection = select(read_catalogue(drawn), recipe, 0, None, "attributes")
    examples, described = load_examples(selection, recipe, torch.device(device), lambda: False, SILENT)
    torch.manual_seed(0)
    classes = len(selection.partition.split.seen)
    if recipe.architecture.domain_codes:
        recipe = amend(recipe, {"architecture": {"style_size": classes}})
    nets = Networks(recipe.architecture, classes, described and described.record.size)
    family = family_of(recipe.architecture)
    cache = family.cache_features(nets.to(device, memory_format=torch.channels_last), examples, SILENT)
    if kind == "align":
        return AlignStage(recipe.align, nets, examples, cache, 0)
    return family.stage_2(recipe.translate, nets, examples, cache, 0, bf16=recipe.precision == "bf16")
