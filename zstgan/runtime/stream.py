"""The frames of a clip or a camera, one after another."""

from typing import NamedTuple

import numpy as np

from zstgan.errors import ZstganError, explained
from zstgan.io.images import Pixels
from zstgan.model.style import Style
from zstgan.native import core, usable_cores
from zstgan.runtime.settings import Box, Settings
from zstgan.runtime.styles import StyleMaker


class Tracked(NamedTuple):
    box: Box
    confidence: float


class Stream:
    """Made by `Translator.stream`. One thread uses it at a time."""

    def __init__(self, styles: StyleMaker, style: Style, settings: Settings, name: str = "a frame") -> None:
        self._styles, self._settings, self._name = styles, settings, name
        masks = settings.masks
        with explained("Cannot use the mask: "):
            self._tracker = core.Stream(settings.boxes, masks, settings.whole, settings.points)
        self.style = styles.checked(style)
        """It may be changed between any two frames."""
        self.subjects: list[Tracked] = []
        """Those of the last frame, largest first. A model with no segmenter lists none."""

    def translate(self, frame: Pixels) -> Pixels:
        """RGB bytes of shape [height, width, 3], in a new array. A frame with no subject is copied."""
        frame, settings = np.ascontiguousarray(frame), self._settings
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
            raise ZstganError(f"A frame is [height, width, 3] bytes of RGB, not {frame.shape} {frame.dtype}.")
        style, resources = (
            self._styles.bound(self.style, settings),
            core.Resources(usable_cores(), settings.batch_size),
        )
        with explained(f"Cannot use {self._name}: "):
            core.check_image_size((frame.shape[1], frame.shape[0]))
            result, subjects = self._styles.core.translate_next(
                self._tracker, frame, style, settings.size or 0, resources
            )
        self.subjects = [Tracked(*subject) for subject in subjects]
        return result
