"""Masks that users give, and the names of those that are saved."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.images import SUFFIXES, ImageSource, read_header, read_image
from zstgan.io.video import is_clip

MaskSource = ImageSource | NDArray[Any]
"""An image, or [H, W] values: bytes, truth values, or shares from 0 to 1."""

_SAVED_ENDING = ".mask.png"


def read_mask(source: MaskSource) -> NDArray[np.uint8]:
    """Upright grey levels. What is transparent counts as black."""
    if isinstance(source, np.ndarray):
        if source.ndim != 2 or source.dtype.kind not in "buif":
            raise ZstganError(
                f"A mask's array holds [height, width] numbers, not {source.shape} {source.dtype}."
            )
        levels = (
            np.nan_to_num(source) * 255.0
            if source.max(initial=0) <= 1 or source.dtype.kind == "f"
            else source
        )
        return np.ascontiguousarray(np.clip(levels, 0, 255).round(), np.uint8)
    image = read_image(source, alpha=True).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "black"), image).convert("L"))


def is_saved_mask(path: Path) -> bool:
    """By its name, since an editor drops the stamp."""
    return path.name.lower().endswith(_SAVED_ENDING)


def saved_mask_names(places: Sequence[Path]) -> list[Path]:
    """`a.mask.png`, or `a.jpg.mask.png` where another photo is called `a` too."""
    uses = Counter(name.casefold() for place in places for name in (str(place), str(place.with_suffix(""))))
    stems = (place.with_suffix("") for place in places)
    return [
        Path(f"{stem if uses[str(stem).casefold()] == 1 else place}{_SAVED_ENDING}")
        for place, stem in zip(places, stems, strict=True)
    ]


def mask_in_folder(folder: Path, place: Path, photo: Path) -> Path | None:
    """The mask of the photo at `place`: a saved one, or else an image of its name that is no result."""
    stem = place.with_suffix("")
    for name in (place, stem):
        if (saved := folder / f"{name}{_SAVED_ENDING}").is_file():
            return saved
    endings = [".png", *sorted(SUFFIXES)]
    names = [f"{place}.png", str(place), *(f"{stem}{case}" for end in endings for case in (end, end.upper()))]
    for path in (folder / name for name in names):
        is_other_file = path.is_file() and not (photo.exists() and path.samefile(photo))
        if is_other_file and not is_clip(path) and not ((header := read_header(path)) and header.stamp):
            return path
    return None
