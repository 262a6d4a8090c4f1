"""A target look."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Style:
    vector: NDArray[np.float32]
    space: str
    """The `style_space` of the model that made it."""
    label: str
