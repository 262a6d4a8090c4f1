"""Made-up inputs for a backend, to try it or to time it."""

import numpy as np

from zstgan.model.folder import ModelFolder
from zstgan.native import core
from zstgan.runtime.backends.backend import Inputs


def sample_inputs(model: ModelFolder, count: int, side: int | None = None) -> Inputs:
    """For `redraw`: smooth random images in the first stored style. Subjects fill their crops."""
    architecture, style = model.manifest.architecture, next(iter(model.class_styles.values()))
    side, parts = side or architecture.size, architecture.parts
    coarse = np.random.default_rng(0).integers(0, 256, (count, 16, 16, 3), dtype=np.uint8)
    inputs: Inputs = {
        "pixels": np.stack([core.resize(image, (side, side), threads=1) for image in coarse]),
        "style": np.tile(style, (count, 1)),
    }
    if not architecture.finds_subjects:
        return inputs
    return {
        **inputs,
        "mask": np.ones((count, 1, side, side), np.float32),
        "parts": np.full((count, parts, side // 8, side // 8), 1 / parts, np.float32),
        "keep": np.full((count, 1), architecture.keep, np.float32),
    }
