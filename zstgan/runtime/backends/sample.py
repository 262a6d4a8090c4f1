"""Made-up work for a backend, to try it or to time it."""

from collections.abc import Callable
from functools import partial

import numpy as np

from zstgan.io.images import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.native import core
from zstgan.runtime.backends.protocols import Backend, Squares


def sample_images(count: int, side: int) -> Pixels:
    """Smooth and random."""
    coarse = np.random.default_rng(0).integers(0, 256, (count, 16, 16, 3), dtype=np.uint8)
    return np.stack([core.resize(image, (side, side), threads=1) for image in coarse])


def sample_call(
    model: ModelFolder, backend: Backend, count: int, side: int | None = None
) -> Callable[[], Pixels]:
    """Redraws `count` images in the first stored style. Subjects fill their squares."""
    architecture, styles = model.manifest.architecture, next(iter(model.class_styles.values()))[None]
    images = sample_images(count, side or architecture.size)
    if not architecture.finds_subjects:
        return partial(backend.redraw, images, styles)
    parts, cells = architecture.parts, architecture.size // 8
    shares = np.full((count, parts, cells, cells), 1 / parts, np.float32)
    squares = Squares(images, np.ones(images.shape[:3], np.float32), shares)
    return partial(backend.redraw_subjects, squares, styles, architecture.keep)
