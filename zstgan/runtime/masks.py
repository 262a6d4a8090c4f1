"""Masks that users give, and the names of those that are saved."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.images import SUFFIXES, ImageSource, read_header, read_image, read_stored
from zstgan.io.video import is_clip

MaskSource = ImageSource | NDArray[Any]
"""An image, or [H, W] values: bytes, truth values, or shares from 0 to 1."""

_SAVED_ENDING = ".mask.png"
_MID_GREY, _NEAR = 128, 8
_DRAWN_SHARE = 0.9
_MOST_UNINDEXED_LABELS = 32
_VOC_VOID = (224, 224, 192)


def read_masks(source: MaskSource) -> Iterator[NDArray[np.uint8]]:
    """Upright grey levels: a mask for each instance of a label map, and else the one mask."""
    if isinstance(source, np.ndarray):
        yield _array_levels(source)
        return
    stored = read_stored(source)
    if labels := _labels(stored):
        values = np.atleast_3d(np.asarray(stored))
        yield from ((values == label).all(axis=2) * np.uint8(255) for label in labels)
    else:
        yield _image_levels(read_image(source, alpha=True))


def read_mask(source: MaskSource) -> NDArray[np.uint8]:
    """All of `read_masks` as one."""
    return reduce(np.maximum, read_masks(source))


def _array_levels(values: NDArray[Any]) -> NDArray[np.uint8]:
    if values.ndim != 2 or values.dtype.kind not in "buif":
        raise ZstganError(f"A mask's array holds [height, width] numbers, not {values.shape} {values.dtype}.")
    if values.max(initial=0) <= 1 or values.dtype.kind == "f":
        values = np.nan_to_num(values) * 255.0
    return np.ascontiguousarray(np.clip(values, 0, 255).round(), np.uint8)


def _image_levels(image: Image.Image) -> NDArray[np.uint8]:
    """A cut-out's alpha. In a drawing of white on black, what is transparent counts as black."""
    if image.mode != "RGBA":
        return np.asarray(image.convert("L"))
    alpha = np.asarray(image.getchannel("A"))
    visible = np.asarray(image)[alpha > 0, :3]
    white, black = (visible > 255 - _NEAR).all(axis=1), (visible < _NEAR).all(axis=1)
    if not white.any() or (white | black).mean() < _DRAWN_SHARE:
        return alpha
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "black"), image).convert("L"))


def _labels(stored: Image.Image) -> list[Any]:
    """The values of a label map's instances: palette indices, small numbers or a few flat colours."""
    if stored.mode == "P":
        return _palette_labels(stored)
    if stored.mode in ("L", "I", "I;16"):
        values = np.asarray(stored)
        used = np.unique(values).tolist() if values.max() < _MID_GREY else []
        return used[1:] if 0 in used and len(used) <= _MOST_UNINDEXED_LABELS else []
    counts = stored.getcolors(_MOST_UNINDEXED_LABELS) if stored.mode == "RGB" else None
    colours = sorted(colour for _, colour in counts or [] if colour != _VOC_VOID)
    return colours[1:] if (0, 0, 0) in colours and not _are_greys(colours) else []


def _palette_labels(stored: Image.Image) -> list[int]:
    used = np.unique(np.asarray(stored)).tolist()
    swatch = stored.crop((0, 0, len(used), 1))
    swatch.putdata(used)
    entries = dict(zip(used, np.asarray(swatch.convert("RGBA"))[0].tolist(), strict=True))
    shown = {index: tuple(entry[:3]) for index, entry in entries.items() if entry[3] > 0}
    is_cut_out = stored.has_transparency_data and len(used) > _MOST_UNINDEXED_LABELS
    if is_cut_out or _are_greys(shown.values()):  # Optimisers give any image a palette.
        return []
    # They also reorder one, so the background may be any index that is transparent or black.
    if len(shown) == len(used):
        background = next((index for index in shown if not any(shown[index])), 0)
        shown.pop(background, None)
    return [index for index, colour in shown.items() if (index, colour) != (255, _VOC_VOID)]


def _are_greys(colours: Collection[Any]) -> bool:
    """With one that is light enough for a mask's white."""
    return all(len(set(each)) == 1 for each in colours) and any(each[0] > _MID_GREY for each in colours)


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
