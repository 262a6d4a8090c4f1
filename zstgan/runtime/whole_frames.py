"""A model with no segmenter: the networks run on a small copy of the whole photo."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.images import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.native import core
from zstgan.runtime.backends.protocols import Backend, Floats
from zstgan.runtime.framing import Photo, RedrawNext, Tracked, batch_size_for, within
from zstgan.runtime.settings import Settings
from zstgan.runtime.styles import StyleMaker


@dataclass(frozen=True, eq=False)
class Frame:
    photo: Photo
    small: Pixels
    """Its short side is about the networks' size, and both sides are multiples of their stride."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.small.shape

    def restore(self, results: Pixels, threads: int, longest_side: int | None = None) -> list[Image.Image]:
        pixels = within(self.photo.pixels, longest_side, threads)
        restored = (core.restore(pixels, self.small, result, threads=threads) for result in results)
        return [self.photo.image(each, longest_side, threads) for each in restored]

    def mask(self, threads: int) -> NDArray[np.uint8]:
        return np.full(self.photo.pixels.shape[:2], 255, np.uint8)


class WholeFrames:
    def __init__(self, model: ModelFolder, backend: Backend, styles: StyleMaker) -> None:
        self._model, self._backend, self._styles = model, backend, styles

    def check(self, settings: Settings, *, saves_masks: bool = False) -> None:
        asked = {
            "`box`": bool(settings.boxes),
            "`mask`": settings.mask is not None,
            "`keep`": settings.keep is not None,
            "`save_masks`": saves_masks,
        }
        if options := " and ".join(option for option, given in asked.items() if given):
            raise ZstganError(
                f"The model {self._model.name} has no segmenter and redraws whole frames. "
                f"Leave out {options}, or use a model that finds subjects, such as flowers."
            )

    def frame(self, photo: Photo, settings: Settings, threads: int) -> Frame:
        try:
            size = core.network_size(photo.size, self._side(settings), self._model.manifest.plan.stride)
        except ValueError as error:
            raise ZstganError(f"Cannot translate {photo.name}: {error}") from error
        return Frame(photo, core.resize(photo.pixels, size, threads=threads))

    def redraw(self, framed: Sequence[Frame], targets: Floats, settings: Settings) -> list[Pixels]:
        """[styles, H, W, 3] for each."""
        if settings.strength < 1:
            return [self._redraw_partly(frame, targets, settings.strength) for frame in framed]
        by_shape = defaultdict(list)
        for frame in framed:
            by_shape[frame.shape].append(frame)
        results: dict[Frame, Pixels] = {}
        for (height, width, _), alike in by_shape.items():
            count = batch_size_for(self._backend, settings, height * width)
            for start in range(0, len(alike), count):
                batch = alike[start : start + count]
                redrawn = self._backend.redraw(np.stack([frame.small for frame in batch]), targets)
                results.update(zip(batch, redrawn.swapaxes(0, 1), strict=True))
        return [results[frame] for frame in framed]

    def stream(self, settings: Settings) -> RedrawNext:
        def redraw_next(photo: Photo, target: Floats, threads: int) -> tuple[Pixels, list[Tracked]]:
            frame = self.frame(photo, settings, threads)
            [[result]] = self.redraw([frame], target[None], settings)
            return core.restore(photo.pixels, frame.small, result, threads=threads), []

        return redraw_next

    def network_pixels(self, size: tuple[int, int], settings: Settings) -> int:
        return self._side(settings) ** 2 * max(size) // min(size)

    def recipe(self, settings: Settings) -> tuple[object, ...]:
        return self._side(settings), float(settings.strength)

    def _side(self, settings: Settings) -> int:
        return settings.size or self._model.manifest.architecture.size

    def _redraw_partly(self, frame: Frame, targets: Floats, strength: float) -> Pixels:
        blends = self._styles.towards(self._styles.own(frame.photo.pixels), targets, strength)
        return self._backend.redraw(frame.small[None], blends)[:, 0]
