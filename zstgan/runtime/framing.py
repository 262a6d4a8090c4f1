"""Brings a photo to the scale that the networks were trained for, and the result back."""

import numpy as np
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.pictures import Pixels

MOST_ELONGATION = 32


def shrink(photo: Image.Image, size: int, stride: int) -> Pixels:
    """The short side becomes about `size`, and both sides multiples of `stride`."""
    if max(photo.size) > MOST_ELONGATION * min(photo.size):
        raise ZstganError(f"A picture may be at most {MOST_ELONGATION} times as long as it is wide.")
    width, height = (stride * max(2, round(side * size / min(photo.size) / stride)) for side in photo.size)
    return np.asarray(photo.resize((width, height), Image.Resampling.BICUBIC))


def restore(result: Pixels, photo: Image.Image) -> Image.Image:
    return Image.fromarray(result).resize(photo.size, Image.Resampling.BICUBIC)
