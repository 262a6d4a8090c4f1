"""Brings a photo to the scale that the networks were trained for, and the result back."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.native import core
from zstgan.pictures import PictureSource, Pixels, read_picture


@dataclass(frozen=True, eq=False)
class Photo:
    pixels: Pixels
    alpha: Image.Image | None
    small: Pixels
    """What the networks see."""

    @classmethod
    def read(cls, source: PictureSource, size: int, stride: int, threads: int) -> Self:
        """The short side of `small` is about `size`, and both its sides are multiples of `stride`."""
        picture = read_picture(source, alpha=True)
        try:
            small_size = core.network_size(picture.size, size, stride)
        except ValueError as error:
            name = "a picture" if isinstance(source, Image.Image) else source
            raise ZstganError(f"Cannot translate {name}: {error}") from error
        alpha = picture.getchannel("A") if picture.mode == "RGBA" else None
        pixels = np.asarray(picture if alpha is None else picture.convert("RGB"))
        return cls(pixels, alpha, core.resize(pixels, small_size, threads=threads))

    def within(self, longest_side: int | None, threads: int) -> Self:
        """The same photo, shrunk if it is longer than that."""
        height, width, _ = self.pixels.shape
        if longest_side is None or (scale := longest_side / max(width, height)) >= 1:
            return self
        size = (max(1, round(width * scale)), max(1, round(height * scale)))
        alpha = self.alpha.resize(size) if self.alpha else None
        return replace(self, pixels=core.resize(self.pixels, size, threads=threads), alpha=alpha)

    def original(self) -> Image.Image:
        return self._picture(self.pixels)

    def restore(self, result: Pixels, threads: int) -> Image.Image:
        """What the networks made of `small`, at the photo's size and with its fine detail."""
        return self._picture(core.restore(self.pixels, self.small, result, threads=threads))

    def _picture(self, pixels: Pixels) -> Image.Image:
        picture = Image.fromarray(pixels)
        if self.alpha:
            picture.putalpha(self.alpha)
        return picture
