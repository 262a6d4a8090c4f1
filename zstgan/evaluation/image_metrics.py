"""Image metrics: the layout and structure that a result keeps, and FID and KID between sets of images."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt, gaussian_filter, uniform_filter

from zstgan.io.images import Pixels

_LUMA = np.array([0.299, 0.587, 0.114])
Features = NDArray[np.floating]


def layout_kept(sources: Pixels, results: Pixels) -> NDArray[np.float64]:
    """For each pair, the correlation of their blurred edge strengths at a quarter of the size."""
    first, second = _edges(sources), _edges(results)
    spread = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return np.asarray((first * second).sum(axis=1) / np.maximum(spread, 1e-12))


def structure_kept(source: Pixels, result: Pixels, mask: Pixels) -> float:
    """The correlation of their band-passed log brightness, well inside the mask. NaN if little is inside."""
    unit = np.sqrt((mask > 127).sum()) / 200
    inside = distance_transform_edt(np.pad(mask > 127, 1))[1:-1, 1:-1] > 8 * unit
    tones = (np.log(image.mean(axis=2) + 30) for image in (source, result))
    first, second = ((gaussian_filter(x, 0.7 * unit) - gaussian_filter(x, 4 * unit))[inside] for x in tones)
    return (
        float(np.corrcoef(first, second)[0, 1]) if len(first) > 50 and first.std() * second.std() else np.nan
    )


def _edges(pixels: Pixels) -> NDArray[np.float64]:
    count, height, width, _ = pixels.shape
    grey = (pixels @ _LUMA).reshape(count, height // 4, 4, width // 4, 4).mean(axis=(2, 4))
    corner = grey[:, :-1, :-1]
    strength = np.hypot(grey[:, 1:, :-1] - corner, grey[:, :-1, 1:] - corner)
    blurred = uniform_filter(strength, (1, 3, 3), mode="nearest").reshape(count, -1)
    return np.asarray(blurred - blurred.mean(axis=1, keepdims=True))


def frechet_distance(first: Features, second: Features) -> float:
    """FID, on Inception's features (Heusel et al., 2017)."""
    means = [x.mean(axis=0, dtype=np.float64) for x in (first, second)]
    a, b = ((x - mean) / np.sqrt(len(x) - 1) for x, mean in zip((first, second), means, strict=True))
    # The covariances are a'a and b'b, so the trace of their product's root is the nuclear norm of ab'.
    shared = np.linalg.norm(a @ b.T, "nuc")
    return float(np.square(means[0] - means[1]).sum() + np.square(a).sum() + np.square(b).sum() - 2 * shared)


def kernel_distance(first: Features, second: Features) -> float:
    """KID: the unbiased squared MMD under a cubic kernel (Binkowski et al., 2018)."""

    def kernel(a: Features, b: Features) -> NDArray[np.float64]:
        return np.asarray((a @ b.T / a.shape[1] + 1).astype(np.float64) ** 3)

    def within(x: Features) -> float:
        similarity = kernel(x, x)
        return float((similarity.sum() - similarity.trace()) / (len(x) * (len(x) - 1)))

    return within(first) + within(second) - 2 * float(kernel(first, second).mean())
