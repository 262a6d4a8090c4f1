"""How photos are translated, whatever the target."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.runtime.masks import MaskSource, read_masks

BATCH_SIZE = 32

Box = tuple[int, int, int, int]
"""x, y, width and height, in the upright photo's pixels."""
Boxes = Sequence[float] | Sequence[Sequence[float]]
"""One box, or several. Points are given likewise."""
Point = tuple[float, float]
"""x and y, in the same pixels."""

_FURTHEST = 10**9


@dataclass(frozen=True, kw_only=True)
class Settings:
    size: int | None = None
    """The short side at which a model with no segmenter runs. By default, the one it was trained for."""
    strength: float = 1.0
    """From 0, the photo itself, to 1, the target."""
    batch_size: int = BATCH_SIZE
    """Images, or subjects, that a GPU takes at once."""
    boxes: tuple[Box, ...] = ()
    """Where to look. What lies there is redrawn, whatever its kind."""
    mask: MaskSource | None = None
    """White where to redraw."""
    whole: bool = False
    """Run the networks on the whole frame, whatever it shows, as a model with no segmenter always does."""
    keep: float | None = None
    """From 0 to 1: how much of a subject's own markings and shading stays. By default, the style's."""
    points: tuple[Point, ...] = ()
    """If any, only the subjects under them are redrawn."""
    parts: tuple[str, ...] = ()
    """If any, only these parts of each subject are."""

    @cached_property
    def masks(self) -> list[NDArray[np.uint8]]:
        """One for each instance of a label map, or else the one mask, if any. It is decoded once."""
        return [] if self.mask is None else list(read_masks(self.mask))

    def __post_init__(self) -> None:
        for name, share in {"The strength": self.strength, "Keep": self.keep}.items():
            if share is not None and not 0 <= share <= 1:
                raise ZstganError(f"{name} must be from 0 to 1, not {share}.")
        if self.batch_size < 1 or (self.size is not None and self.size < 1):
            raise ZstganError("The size and the batch size must be at least 1.")
        if bool(self.boxes) + (self.mask is not None) + self.whole > 1:
            raise ZstganError("Give only one of box, mask and whole.")


def as_boxes(boxes: Boxes | None) -> tuple[Box, ...]:
    refusal = f"A box is four numbers: x, y, width and height, the last two at least 1. Not {boxes}."
    try:
        rows = np.atleast_2d(np.asarray(boxes, float)).round().tolist() if boxes is not None else []
        whole = tuple((int(x), int(y), int(width), int(height)) for x, y, width, height in rows)
    except (TypeError, ValueError, OverflowError) as error:
        raise ZstganError(refusal) from error
    if any(min(box[2:]) < 1 or max(map(abs, box)) > _FURTHEST for box in whole):
        raise ZstganError(refusal)
    return whole


def as_points(points: Boxes | None) -> tuple[Point, ...]:
    try:
        rows = np.atleast_2d(np.asarray_chkfinite(points, float)).tolist() if points is not None else []
        return tuple((x, y) for x, y in rows)
    except (TypeError, ValueError) as error:
        raise ZstganError(f"A point is two numbers: x and y. Not {points}.") from error


def settings_of(
    *, box: Boxes | None = None, at: Boxes | None = None, part: str | Sequence[str] = (), **options: Any
) -> Settings:
    """From the arguments of `Translator.translate`."""
    parts = (part,) if isinstance(part, str) else tuple(part)
    return Settings(boxes=as_boxes(box), points=as_points(at), parts=parts, **options)
