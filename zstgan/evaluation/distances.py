"""How far one set of feature vectors lies from another. Neither forms a covariance matrix."""

import numpy as np
from numpy.typing import NDArray

Features = NDArray[np.floating]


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
