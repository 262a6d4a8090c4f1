"""What the segmenter learns from: training images with their teachers' labels, and photos of other things."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.data.cache import scratch_array
from zstgan.data.descriptions import spread
from zstgan.errors import ZstganError
from zstgan.io.images import Pixels, centre_crop, find_images, read_image
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.transformer import Transformer
from zstgan.training.hardware import uses_bf16
from zstgan.training.init.preparation import Preparation, Progress
from zstgan.training.init.segmentation.groups import GroupTeacher
from zstgan.training.init.segmentation.outlines import OutlineTeacher, main_instance
from zstgan.training.init.segmentation.scenes import Labels, Scenes
from zstgan.training.init.segmentation.teacher import Teacher

_TIME_SHARE = 0.08
_READING_TIME_SHARE = 0.02
_FITTED_IMAGES = 640
_MOST_OTHERS = 5000
_CHUNK = 16


@torch.no_grad()
def label_images(segmenter: Segmenter, order: Tensor, given: Preparation) -> Labels:
    """As many of the images at `order` as the budget allows. A model that is continued labels them itself."""
    recipe, examples, chunks = given.recipe, given.examples, order.split(_CHUNK)
    progress = given.budget.preparation(recipe.teacher_pictures, _TIME_SHARE)
    dtype = _dtype(given)
    outliner = recipe.outline_teacher and OutlineTeacher(recipe.outline_teacher, examples.device, dtype)
    taught: Iterator[tuple[Tensor, Tensor, bool]]
    if recipe.continues:
        taught = ((*segmenter.segment(examples.images(indices))[:2], False) for indices in chunks)
    else:
        taught = _from_tokens(chunks, dtype, progress, given)
    layers, parts, singleness = [], [], []
    for indices, (masks, shares, has_more_at_hand) in zip(chunks, taught, strict=True):
        for image, mask in zip(examples.images(indices), masks.cpu(), strict=True):
            instance = main_instance(mask[0])
            instance = outliner.correct(image, instance) if outliner else instance
            layers.append(_as_bytes(torch.stack([*(image.cpu() + 1) / 2, instance.mask, instance.main])))
            singleness.append(instance.singleness)
        parts.append(_as_bytes(shares))
        spent = 0.0 if has_more_at_hand else progress(len(layers))
        given.reporter.progress("Labelling subjects", max(spent, len(layers) / len(order)))
        if spent >= 1:
            break
    return Labels(torch.stack(layers), torch.cat(parts), torch.tensor(singleness))


def _from_tokens(
    chunks: tuple[Tensor, ...], dtype: torch.dtype, progress: Progress, given: Preparation
) -> Iterator[tuple[Tensor, Tensor, bool]]:
    """Each chunk's masks and parts, and whether the next one's tokens are computed already."""
    architecture, examples, fitted = given.recipe.architecture, given.examples, []
    network = Transformer(architecture.guide, max(112, architecture.size * 35 // 32), depths=(1,))
    network.to(examples.device, dtype)
    for indices in chunks[: _FITTED_IMAGES // _CHUNK]:
        fitted.append(network(examples.images(indices))[0])
        if progress(_CHUNK * len(fitted)) >= 1:
            break
    reduction = max(1, architecture.size // 128)
    reduced = [F.avg_pool2d(examples.images(indices), reduction) for indices in chunks[: len(fitted)]]
    teacher = Teacher(torch.cat(reduced), torch.cat(fitted), architecture.parts, given.rng)
    for index, images in enumerate(map(examples.images, chunks)):
        tokens = fitted[index] if index < len(fitted) else network(images)[0]
        mask = teacher.mask(images, tokens)
        yield mask, teacher.parts(tokens, mask), index + 1 < len(fitted)


def read_others(given: Preparation) -> Tensor:
    """Reads as many of the other photos as the budget allows, as [N, side, side, 3] bytes."""
    paths, side = spread(given.others, _MOST_OTHERS), given.recipe.architecture.size * 5 // 4
    if not paths:
        return torch.empty(0)
    crops, count = scratch_array((len(paths), side, side, 3), np.uint8), 0
    for count, crop in enumerate(_read(paths, side, "Reading other photos", _READING_TIME_SHARE, given), 1):
        crops[count - 1] = crop
    return torch.from_numpy(crops[:count])


@torch.no_grad()
def label_groups(segmenter: Segmenter, scenes: Scenes, folder: Path, given: Preparation) -> list[Tensor]:
    """Labels as many of a folder's photos as the budget allows, in the form of `Scenes.groups`."""
    recipe, device, side = given.recipe, given.examples.device, given.recipe.architecture.size * 3 // 2
    if not (paths := spread(find_images(folder), recipe.teacher_pictures)):
        raise ZstganError(f"There are no images in {folder}, which the config names as group_photos.")
    assert recipe.outline_teacher is not None
    outliner = OutlineTeacher(recipe.outline_teacher, device, _dtype(given))
    network = Transformer(recipe.architecture.guide, side * 49 // 48, depths=(1,)).to(device, _dtype(given))
    teacher, groups = GroupTeacher(segmenter, outliner, network, scenes, side), []
    for crop in _read(paths, side, "Labelling groups", _TIME_SHARE, given):
        pixels = torch.tensor(crop).permute(2, 0, 1)
        if (labels := teacher.label(pixels.to(device) / 127.5 - 1)) is not None:
            mask, ids = labels
            groups.append(torch.cat([pixels, _as_bytes(mask[None]), (ids[None] + 1).byte()]))
    return groups


def _read(
    paths: Sequence[Path], side: int, task: str, time_share: float, given: Preparation
) -> Iterator[Pixels]:
    progress = given.budget.preparation(len(paths), time_share)
    for done, index in enumerate(torch.randperm(len(paths), generator=given.rng).tolist(), 1):
        try:
            crop = centre_crop(read_image(paths[index], side), side)
        except (ZstganError, OSError):
            given.reporter.say(f"Skipped {paths[index]}: it cannot be read.")
            continue
        yield crop
        given.reporter.progress(task, spent := progress(done))
        if spent >= 1:
            return


def _dtype(given: Preparation) -> torch.dtype:
    return torch.bfloat16 if uses_bf16(given.recipe.precision, given.examples.device) else torch.float32


def _as_bytes(shares: Tensor) -> Tensor:
    return (shares * 255).round().byte().contiguous().cpu()
