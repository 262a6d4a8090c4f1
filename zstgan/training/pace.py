"""Times a few trial steps, and refuses a time budget that is too short to learn anything."""

import math
import time
from itertools import islice

import numpy as np
import torch

from zstgan.config import Recipe
from zstgan.data.catalogue import Catalogue
from zstgan.data.descriptions import spread
from zstgan.errors import ZstganError
from zstgan.io.images import centre_crop
from zstgan.reporting import SILENT
from zstgan.training.control.budget import Budget
from zstgan.training.families import family_of
from zstgan.training.hardware import tune, uses_bf16
from zstgan.training.inputs.examples import Examples
from zstgan.training.networks import AnyNetworks, Networks
from zstgan.training.tuning.kind import readable

_TRIAL_IMAGES = 8
_TRIAL_STEPS = 3
_OVERHEAD_STEPS = 40
"""Saving, drawing sheets and measuring take about as long as this many steps."""
_PREPARING_SHARE = 0.3
_TUNING_PREPARING_SHARE = 0.1
_MARGIN = 1.2
"""A margin on the advised time, so that it is not refused when the machine is a little slower."""


def least_steps(recipe: Recipe, *, fine_tunes: bool) -> int:
    return recipe.translate.steps * (1 if fine_tunes else 3) // 100


def check_minutes(
    budget: Budget, recipe: Recipe, catalogue: Catalogue, device: torch.device, *, fine_tunes: bool
) -> None:
    steps = least_steps(recipe, fine_tunes=fine_tunes)
    if not steps or (left := budget.seconds_left) is None:
        return
    given = left + budget.elapsed
    image_seconds, step_seconds = _pace(recipe, catalogue, device)
    work = len(catalogue.items) * image_seconds + (steps + _OVERHEAD_STEPS) * step_seconds
    needed = (budget.elapsed + work) / (1 - (_TUNING_PREPARING_SHARE if fine_tunes else _PREPARING_SHARE))
    if given < needed:
        other = ", or `steps=0` to add the classes with no training" if fine_tunes else ""
        raise ZstganError(
            f"That is too little time to learn anything, which takes {steps:,} steps of {step_seconds:.2g} s "
            f"on this machine, after preparing.\n"
            f"Give `minutes={math.ceil(_MARGIN * needed / 60)}` or more{other}."
        )


def _pace(recipe: Recipe, catalogue: Catalogue, device: torch.device) -> tuple[float, float]:
    """Times the preparation of one image and one step, in seconds, on throwaway networks."""
    family, size = family_of(recipe.architecture), recipe.architecture.size
    nets: AnyNetworks = Networks(recipe.architecture, 2, None)
    tune(nets, device)
    began = time.monotonic()
    sample = islice(readable(spread(catalogue.items, 2 * _TRIAL_IMAGES), size), _TRIAL_IMAGES)
    photos = [photo for _, photo in sample]
    if len(photos) < 2:
        return 0.0, 0.0  # Screening will name what cannot be read.
    crops = np.stack([centre_crop(photo, size) for photo in photos])
    # They are not cropped to their subjects: an untrained segmenter would search hundreds of crops in each.
    examples = Examples(crops, torch.arange(len(photos)) % 2, None, device)
    reading = time.monotonic() - began
    nets.styles_of(examples.images(torch.arange(len(photos))))  # A first call also chooses its kernels.
    began = time.monotonic()
    cache = family.cache_features(nets, examples, SILENT)
    image_seconds = (reading + time.monotonic() - began) / len(photos)

    bf16, times = uses_bf16(recipe.precision, device), []
    stage = family.stage_2(recipe.translate, nets, examples, cache, 0, bf16=bf16)
    cycle = recipe.translate.critic_steps
    for first in range(0, _TRIAL_STEPS * cycle, cycle):
        began = time.monotonic()
        for step in range(first, first + cycle):
            stage.step(step, 0.5)["critic"].cpu()  # Waits for a GPU.
        times.append((time.monotonic() - began) / cycle)
    return image_seconds, min(times)
