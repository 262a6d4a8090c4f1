"""The baseline that a translation must beat: the target's colours, and nothing else of it."""

import numpy as np

from zstgan.io.images import Pixels


def transfer_colours(source: Pixels, target: Pixels) -> Pixels:
    """`source` with the mean and the deviation that each RGB channel has in `target`."""
    standard = (source - source.mean(axis=(0, 1))) / np.maximum(source.std(axis=(0, 1)), 1)
    levels = standard * target.std(axis=(0, 1)) + target.mean(axis=(0, 1))
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)
