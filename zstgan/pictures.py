"""The one way in and out for pixels."""

import os
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from zstgan.errors import ZstganError
from zstgan.files import replacing

PictureSource = str | os.PathLike[str] | Image.Image
Pixels = NDArray[np.uint8]
"""RGB, [height, width, 3], or a batch of those."""

SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"})


def find_pictures(folder: Path) -> list[Path]:
    """The pictures in `folder` and below, in a fixed order. Hidden files and folders are passed over."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and path.is_file()
    )


def read_picture(source: PictureSource) -> Image.Image:
    """An upright 8-bit RGB picture."""
    if isinstance(source, Image.Image):
        return _upright_rgb(source)
    try:
        with Image.open(source) as picture:
            return _upright_rgb(picture)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise ZstganError(f"Cannot read the picture {source}: {error}") from error


def _upright_rgb(picture: Image.Image) -> Image.Image:
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I;16"):  # Pillow would clip these instead of scaling them.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    return picture.convert("RGB")


def write_picture(picture: Image.Image, path: Path) -> None:
    with replacing(path) as scratch:
        picture.save(scratch, Image.registered_extensions()[path.suffix.lower()], quality=95)


def centre_square(picture: Image.Image, size: int) -> Pixels:
    return np.asarray(ImageOps.fit(picture, (size, size), Image.Resampling.BICUBIC))


def to_signal(pixels: Pixels) -> NDArray[np.float32]:
    """A batch of pixels as the networks take it: [N, 3, H, W], from -1 to 1."""
    return pixels.transpose(0, 3, 1, 2).astype(np.float32) / np.float32(127.5) - np.float32(1)


def to_pixels(signal: NDArray[np.float32]) -> Pixels:
    levels = np.rint((signal.transpose(0, 2, 3, 1) + 1) * 127.5)
    return np.ascontiguousarray(levels.clip(0, 255), dtype=np.uint8)
