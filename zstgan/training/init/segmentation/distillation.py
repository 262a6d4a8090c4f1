"""Distils the teachers' masks and parts into the segmenter (Hinton et al., 2015)."""

import math
import random
from itertools import count
from pathlib import Path

import torch

from zstgan.nets.segmenter import Segmenter
from zstgan.nets.standardise import fit_each
from zstgan.training.init.closed_form import fit_part_axes
from zstgan.training.init.preparation import Preparation, Progress
from zstgan.training.init.segmentation.kind import Sightings, contrast_kind, fit_kind, sight
from zstgan.training.init.segmentation.labelling import label_groups, label_images, read_others
from zstgan.training.init.segmentation.scenes import Scenes
from zstgan.training.losses.segmentation import box_loss, mask_loss, part_loss
from zstgan.training.networks import SubjectNetworks
from zstgan.training.optimiser import MuonAdam, muon_groups

_TIME_SHARE = 0.14
_HEAD_START_EFFORT = 0.5
_BATCH_SIZE = 8
_LEARNING_RATE = 2e-3
_WARM_UP_STEPS = 30
_SIGHTINGS_FROM = 0.4


def teach_segmenter(nets: SubjectNetworks, given: Preparation) -> None:
    """Also fits E_v's table to the parts that the segmenter has learnt, unless the run continues a model."""
    segmenter, examples, recipe, rng = nets.finder, given.examples, given.recipe, given.rng
    assert segmenter is not None
    if recipe.subject_steps == 0:
        return
    order = torch.randperm(len(examples), generator=rng)
    labels = label_images(segmenter, order, given)
    scenes = Scenes(labels, read_others(given), random.Random(rng.initial_seed()))
    if recipe.group_photos is not None:
        scenes.groups = label_groups(segmenter, scenes, Path(recipe.group_photos), given)
    if not recipe.continues:
        sample = scenes.batch(4 * _BATCH_SIZE, recipe.architecture.size, examples.device)
        fit_each(segmenter.standardise, segmenter.backbone(sample.image))
    effort = _HEAD_START_EFFORT if given.has_head_start and not recipe.continues else 1.0
    progress = given.budget.preparation(math.ceil(effort * recipe.subject_steps), effort * _TIME_SHARE)
    sightings = _distil(segmenter, scenes, progress, given)
    fit_kind(segmenter, examples, order[: len(labels.layers)], recipe.missed_share, rng)
    if given.others:
        contrast_kind(segmenter.kind, sightings, rng)
    if not recipe.continues:
        fit_part_axes(nets.visual_encoder, segmenter, examples)


def _distil(segmenter: Segmenter, scenes: Scenes, progress: Progress, given: Preparation) -> list[Sightings]:
    optimiser, spent = MuonAdam(muon_groups(segmenter, _LEARNING_RATE, (0.9, 0.99))), 0.0
    size, device, sightings = given.recipe.architecture.size, given.examples.device, []
    # The size of a crop, and now and then that of a scan.
    shapes = [(_BATCH_SIZE, size)] * 2 + [(_BATCH_SIZE // 2, size * 3 // 64 * 32)]
    for step in count(1):
        for group in optimiser.param_groups:
            group["lr"] = group["peak_lr"] * min(step / _WARM_UP_STEPS, 1, 1.5 * (1 - spent))
        image, mask, ids, parts = scenes.batch(*shapes[step % len(shapes)], device)
        maps = segmenter.backbone(image)
        mask_logits, part_logits, boxes = segmenter.logits(image, maps)
        if spent > _SIGHTINGS_FROM:
            sightings.append(sight(segmenter.kind, maps[-1], mask_logits.detach().sigmoid(), mask))
        loss = 4 * mask_loss(mask_logits, mask) + 0.5 * part_loss(part_logits, parts, mask)
        torch.autograd.backward(loss if boxes is None else loss + box_loss(*boxes, ids))
        optimiser.step()
        optimiser.zero_grad()
        given.reporter.progress("Teaching the segmenter", spent := progress(step))
        if spent >= 1:
            break
    return sightings
