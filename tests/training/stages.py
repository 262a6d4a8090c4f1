"""A stage by itself, with first weights that are the same every time."""

import torch

from zstgan.data.layouts import read_catalogue
from zstgan.reporting import SILENT
from zstgan.training.align import AlignStage
from zstgan.training.material import load_material, select
from zstgan.training.networks import Networks
from zstgan.training.redraw import RedrawStage
from zstgan.training.survey import take_survey
from zstgan.training.translate import TranslateStage


def make_stage(kind, recipe, drawn, device="cpu"):
    selection = select(read_catalogue(drawn), recipe, 0, None, "attributes")
    examples, described = load_material(selection, recipe, torch.device(device), lambda: False, SILENT)
    torch.manual_seed(0)
    nets = Networks(recipe.architecture, len(selection.partition.split.seen), described.record.size)
    survey = take_survey(nets.to(device, memory_format=torch.channels_last), examples, SILENT)
    if kind == "align":
        return AlignStage(recipe.align, nets, examples, survey, 0)
    stage = RedrawStage if recipe.architecture.finds_subjects else TranslateStage
    return stage(recipe.translate, nets, examples, survey, 0, bf16=recipe.precision == "bf16")
