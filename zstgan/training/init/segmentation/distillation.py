"""The segmenter learns the teacher's masks and parts (Hinton et al., 2015), and then its kind of subject."""

import math
import random
from collections.abc import Callable
from itertools import count

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.config import Architecture
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.standardise import fit_each
from zstgan.nets.transformer import Transformer
from zstgan.reporting import Reporter
from zstgan.training.hardware import uses_bf16
from zstgan.training.init.closed_form import fit_part_axes
from zstgan.training.init.preparation import Preparation
from zstgan.training.init.segmentation.kind import fit_kind
from zstgan.training.init.segmentation.scenes import Scenes
from zstgan.training.init.segmentation.teacher import Teacher
from zstgan.training.inputs.examples import Examples
from zstgan.training.networks import SubjectNetworks
from zstgan.training.optimiser import MuonAdam, muon_groups

Progress = Callable[[int], float]
"""From the work done to the share of its budget that is spent."""

_LABELLING_TIME_SHARE = 0.08
_DISTILLING_TIME_SHARE = 0.14
_HEAD_START_EFFORT = 0.5
_FITTED_IMAGES = 640
_CHUNK = 16
_BATCH_SIZE = 8
_LEARNING_RATE = 2e-3
_WARM_UP_STEPS = 30


def teach_segmenter(nets: SubjectNetworks, given: Preparation) -> None:
    """Also fits E_v's table to the parts that the segmenter has learnt."""
    segmenter, examples, recipe = nets.finder, given.examples, given.recipe
    budget, rng, reporter = given.budget, given.rng, given.reporter
    assert segmenter is not None
    device, order = examples.device, torch.randperm(len(examples), generator=rng)
    progress = budget.preparation(recipe.teacher_pictures, _LABELLING_TIME_SHARE)
    bf16 = uses_bf16(recipe.precision, device)
    layers, parts = _label(recipe.architecture, examples, order, progress, rng, reporter, bf16=bf16)
    labelled = order[: len(layers)]
    scenes = Scenes(layers, parts, random.Random(rng.initial_seed()))
    fit_each(segmenter.standardise, segmenter.backbone(scenes.batch(4 * _BATCH_SIZE, device).image))
    effort = _HEAD_START_EFFORT if given.has_head_start else 1.0
    progress = budget.preparation(math.ceil(effort * recipe.subject_steps), effort * _DISTILLING_TIME_SHARE)
    _distil(segmenter, scenes, progress, device, reporter)
    fit_kind(segmenter, examples, labelled, recipe.missed_share, rng)
    fit_part_axes(nets.visual_encoder, segmenter, examples)


@torch.no_grad()
def _label(
    architecture: Architecture,
    examples: Examples,
    order: Tensor,
    progress: Progress,
    rng: torch.Generator,
    reporter: Reporter,
    *,
    bf16: bool,
) -> tuple[Tensor, Tensor]:
    """As many images as the budget allows, with their masks; and their parts."""
    network = Transformer(architecture.guide, max(112, architecture.size * 35 // 32), depths=(1,))
    network.to(examples.device, torch.bfloat16 if bf16 else torch.float32)
    chunks, fitted = order.split(_CHUNK), []
    for indices in chunks[: _FITTED_IMAGES // _CHUNK]:
        fitted.append(network(examples.images(indices))[0])
        if progress(_CHUNK * len(fitted)) >= 1:
            break
    reduction = max(1, architecture.size // 128)
    reduced = [F.avg_pool2d(examples.images(indices), reduction) for indices in chunks[: len(fitted)]]
    teacher = Teacher(torch.cat(reduced), torch.cat(fitted), architecture.parts, rng)
    layers, parts = [], []
    for done, indices in enumerate(chunks, 1):
        images = examples.images(indices)
        tokens = fitted[done - 1] if done <= len(fitted) else network(images)[0]
        mask = teacher.mask(images, tokens)
        layers.append(_as_bytes(torch.cat([(images + 1) / 2, mask], dim=1)))
        parts.append(_as_bytes(teacher.parts(tokens, mask)))
        spent = progress(_CHUNK * done) if done >= len(fitted) else 0.0
        reporter.progress("Labelling subjects", max(spent, done / len(chunks)))
        if spent >= 1:
            break
    return torch.cat(layers), torch.cat(parts)


def _as_bytes(shares: Tensor) -> Tensor:
    return (shares * 255).round().byte().contiguous().cpu()


def _distil(
    segmenter: Segmenter, scenes: Scenes, progress: Progress, device: torch.device, reporter: Reporter
) -> None:
    optimiser, spent = MuonAdam(muon_groups(segmenter, _LEARNING_RATE, (0.9, 0.99))), 0.0
    for step in count(1):
        for group in optimiser.param_groups:
            group["lr"] = group["peak_lr"] * min(step / _WARM_UP_STEPS, 1, 1.5 * (1 - spent))
        image, mask, parts = scenes.batch(_BATCH_SIZE, device)
        mask_logits, part_logits = segmenter.logits(image, segmenter.backbone(image))
        inside = F.avg_pool2d(mask, 8) + 0.02
        part_errors = -(inside * parts * part_logits.log_softmax(dim=1)).sum() / inside.sum()
        torch.autograd.backward(4 * F.binary_cross_entropy_with_logits(mask_logits, mask) + part_errors)
        optimiser.step()
        optimiser.zero_grad()
        reporter.progress("Teaching the segmenter", spent := progress(step))
        if spent >= 1:
            return
