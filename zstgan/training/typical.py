"""The one style that stands for a class's images."""

import numpy as np

from zstgan.runtime.backends.backend import Floats

_MOST_CENTRES = 256


def typical_style(styles: Floats) -> Floats:
    """The mean of the closest quarter. A class that comes in several colours would average to mud."""
    count = -(-len(styles) // 4)
    distances = np.stack([np.linalg.norm(styles - centre, axis=1) for centre in styles[:_MOST_CENTRES]])
    centre = np.sort(distances, axis=1)[:, :count].sum(axis=1).argmin()
    return np.asarray(styles[distances[centre].argsort()[:count]].mean(axis=0))
