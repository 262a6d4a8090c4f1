"""The frames of a clip or a camera, one after another."""

import numpy as np

from zstgan.errors import ZstganError
from zstgan.io.images import Original, Pixels
from zstgan.model.style import Style
from zstgan.native import core, usable_cores
from zstgan.runtime.framing import Framing, Photo, Tracked
from zstgan.runtime.settings import Settings
from zstgan.runtime.styles import StyleMaker


class Stream:
    """Made by `Translator.stream`. One thread uses it at a time."""

    def __init__(
        self, framing: Framing, styles: StyleMaker, style: Style, settings: Settings, name: str = "a frame"
    ) -> None:
        framing.check(settings)
        self._redraw_next, self._styles, self._name = framing.stream(settings), styles, name
        self.style = styles.checked(style)
        """It may be changed between any two frames."""
        self.subjects: list[Tracked] = []
        """Those of the last frame, largest first. A model with no segmenter lists none."""

    def translate(self, frame: Pixels) -> Pixels:
        """RGB bytes of shape [height, width, 3], in a new array. A frame with no subject is copied."""
        frame = np.ascontiguousarray(frame)
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
            raise ZstganError(f"A frame is [height, width, 3] bytes of RGB, not {frame.shape} {frame.dtype}.")
        photo, target = Photo(self._name, Original(frame)), self._styles.checked(self.style).vector
        try:
            core.check_image_size(photo.size)
            result, self.subjects = self._redraw_next(photo, target, usable_cores())
        except ValueError as error:
            raise ZstganError(f"Cannot use {self._name}: {error}") from error
        return result
