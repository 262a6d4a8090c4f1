"""How much of a source's layout a translation keeps."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter

from zstgan.io.images import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])


def layout_kept(sources: Pixels, results: Pixels) -> NDArray[np.float64]:
    """For each pair, the correlation of their blurred edge strengths at a quarter of the size."""
    first, second = _edges(sources), _edges(results)
    spread = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.asarray((first * second).sum(axis=1) / np.maximum(spread, 1e-12))


def _edges(pixels: Pixels) -> NDArray[np.float64]:
    count, height, width, _ = pixels.shape
    grey = (pixels @ _LUMA).reshape(count, height // 4, 4, width // 4, 4).mean(axis=(2, 4))
    corner = grey[:, :-1, :-1]
    strength = np.hypot(grey[:, 1:, :-1] - corner, grey[:, :-1, 1:] - corner)
    blurred = uniform_filter(strength, (1, 3, 3), mode="nearest").reshape(count, -1)
    return np.asarray(blurred - blurred.mean(axis=1, keepdims=True))
