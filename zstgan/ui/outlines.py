"""A subject as the page draws it and points at it."""

from collections.abc import Mapping, Sequence

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from zstgan.runtime.scene import Scene
from zstgan.ui.choices import Pixel

_INSIDE = 0.5
_PART_SIDE = 64


class Outline:
    """A subject's contour. It is found in the crop, so a large photo costs no more than a small one."""

    def __init__(self, scene: Scene, index: int) -> None:
        self.scene = Scene(scene.photo, scene.crops.only(index))
        inputs = scene.crops.inputs(index)
        self._mask, self._parts = inputs["mask"][0, 0], inputs["parts"][0]
        left, top, self._side = scene.crops.crop(index)
        self._corner = np.array([left, top])

    def holds(self, point: Pixel) -> bool:
        column, row = (np.add(point, 0.5) - self._corner) * len(self._mask) // self._side
        is_in_crop = min(column, row) >= 0 and max(column, row) < len(self._mask)
        return bool(is_in_crop and self._mask[int(row), int(column)] > _INSIDE)

    def point(self) -> Pixel:
        """A point deep inside the subject."""
        inside = np.pad(self._mask > _INSIDE, 1)  # The blur repeats the border.
        depth = Image.fromarray(inside).convert("L").filter(ImageFilter.GaussianBlur(len(inside) / 8))
        row, column = np.unravel_index(np.argmax(inside * (np.asarray(depth) + 1.0)), inside.shape)
        x, y = self._corner + np.subtract((column, row), 0.5) * self._side / len(self._mask)
        return int(x), int(y)

    def path(self) -> str:
        return self._trace(self._mask)

    def part_paths(self, weights: Mapping[str, Sequence[float]]) -> dict[str, str]:
        """`weights` say how much of each of the segmenter's parts a name covers."""
        shares = {name: np.tensordot(each, self._parts, 1) for name, each in weights.items()}
        return {name: self._trace(_resized(each) * _resized(self._mask)) for name, each in shares.items()}

    def _trace(self, shares: NDArray[np.floating]) -> str:
        """An SVG path, in the photo's pixels."""
        rings = contour_generator(z=np.pad(shares, 1)).lines(_INSIDE)
        placed = (self._corner + (np.array(ring)[::2] - 0.5) * self._side / len(shares) for ring in rings)
        return "".join(f"M{' '.join(map(str, ring.round(1).ravel().tolist()))}Z" for ring in placed)


def _resized(shares: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.asarray(Image.fromarray(shares.astype(np.float32)).resize((_PART_SIDE, _PART_SIDE)))
