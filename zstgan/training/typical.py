"""The style that is stored for a class."""

import numpy as np

from zstgan.runtime.backends.backend import Floats

_MOST_CENTRES = 256


def typical_style(styles: Floats) -> Floats:
    """The mean of the most similar quarter of the styles. The mean of all would mix a class's colours."""
    count = -(-len(styles) // 4)
    distances = np.stack([np.linalg.norm(styles - centre, axis=1) for centre in styles[:_MOST_CENTRES]])
    centre = np.sort(distances, axis=1)[:, :count].sum(axis=1).argmin()
    return np.asarray(styles[distances[centre].argsort()[:count]].mean(axis=0))
