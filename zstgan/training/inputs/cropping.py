"""Crops a training image to its subject if that is small, as translation does."""

import numpy as np
import torch
from torch import Tensor

from zstgan.config import Architecture
from zstgan.native import core
from zstgan.nets.segmenter import Segmenter
from zstgan.training.inputs.examples import Examples, to_tensor

_SMALL_EXTENT = 0.5
_MOST_ZOOM = 4


@torch.no_grad()
def crop_small_subjects(
    segmenter: Segmenter, architecture: Architecture, examples: Examples, indices: Tensor, masks: Tensor
) -> bool:
    """Crops the images at `indices` whose subject is small. Returns whether any changed."""
    if examples.read_photo is None:
        return False
    inside = masks[:, 0] > 0.5
    extents = torch.maximum(*(inside.any(dim=axis).float().mean(dim=1) for axis in (1, 2)))
    changed = False
    for index in indices[extents.cpu() < _SMALL_EXTENT].tolist():
        subjects = core.find_subjects(
            np.asarray(examples.read_photo(index, _MOST_ZOOM * architecture.size)),
            lambda pixels: segmenter(to_tensor(pixels, examples.device)).contiguous().cpu().numpy(),
            size=architecture.size,
            parts=architecture.parts,
            margin=architecture.margin,
            threads=torch.get_num_threads(),
        )
        if subjects:
            examples.replace(index, subjects[0].image)
            changed = True
    return changed
