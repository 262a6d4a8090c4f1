"""What a backend does."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.io.images import Pixels, to_signal
from zstgan.model.manifest import Precision

Floats = NDArray[np.float32]
Inputs = Mapping[str, NDArray[Any]]
"""A graph's, by name. Each has a row for every image."""
Look = Callable[[Pixels], Floats]
"""The segmenter network: [N, H, W, 3] pixels to what `nets.segmenter.Segmenter.forward` packs."""


class Squares(NamedTuple):
    """Subjects as the networks take them."""

    images: Pixels
    """[N, S, S, 3]."""
    masks: Floats
    """[N, S, S], from 0 to 1."""
    parts: Floats
    """[N, parts, S / 8, S / 8]."""

    def inputs(self) -> dict[str, Floats]:
        """As graphs take them."""
        return {"picture": to_signal(self.images), "mask": self.masks[:, None], "parts": self.parts}


class Unavailable(ZstganError):
    """This folder or this machine lacks what a backend needs. Unlike damage, `auto` passes over it."""


class Backend(Protocol):
    """Runs the content encoder, the generator and the segmenter."""

    name: str
    device: str
    precision: Precision

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        """N images of one shape, each in all K styles: [K, N, H, W, 3]."""

    def redraw_subjects(self, squares: Squares, styles: Floats, keep: float) -> Pixels:
        """The same for a model with a segmenter: [K, N, S, S, 3]."""

    def open_segmenter(self) -> Look: ...


class StyleEncoders(Protocol):
    """Runs E_v and E_a."""

    def from_images(self, pixels: Pixels) -> Floats: ...

    def from_squares(self, squares: Squares) -> Floats: ...

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats: ...
