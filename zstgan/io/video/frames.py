"""A clip's frames as planes of luma and chroma. What is not redrawn never passes through RGB."""

from dataclasses import dataclass
from typing import Self, cast

import numpy as np
from av import VideoFrame
from av.sidedata.sidedata import Type
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from zstgan.io.images import Pixels
from zstgan.native import usable_cores

Planes = list[NDArray[np.uint8]]
"""Y, U and V, upright."""

# As ITU-T H.273 numbers the matrices from RGB.
_RGB, _BT709, _UNTAGGED, _BT601 = 0, 1, 2, 6
_LONGEST_SD_SIDE = 1024
# Without these, swscale's levels are biased by one or two.
_EXACTLY = (
    Interpolation.BILINEAR
    | Interpolation.ACCURATE_RND
    | Interpolation.FULL_CHR_H_INT
    | Interpolation.FULL_CHR_H_INP
)


@dataclass(frozen=True)
class Layout:
    """How a result's frames are stored: upright, with 8 bits, and with the source's colour tags."""

    width: int
    height: int
    matrix: int = _BT709
    range: int = ColorRange.MPEG
    primaries: int = _BT709
    transfer: int = _BT709

    @classmethod
    def of(cls, frame: VideoFrame) -> Self:
        size = (frame.height, frame.width) if Turn.of(frame).transposes else (frame.width, frame.height)
        if frame.format.is_rgb or frame.format.has_palette or frame.colorspace == _RGB:
            return cls(*size)
        levels = ColorRange.JPEG if frame.color_range == ColorRange.JPEG else ColorRange.MPEG
        return cls(*size, frame.colorspace, levels, frame.color_primaries, frame.color_trc)

    @property
    def pixel_format(self) -> str:
        """H.264 halves chroma only at even sizes."""
        return "yuv444p" if self.width % 2 or self.height % 2 else "yuv420p"

    @property
    def shown_matrix(self) -> int:
        """With no tag, players go by the size."""
        if self.matrix != _UNTAGGED:
            return self.matrix
        return _BT709 if max(self.width, self.height) > _LONGEST_SD_SIDE else _BT601

    def frame(self, planes: Planes) -> VideoFrame:
        frame = VideoFrame(self.width, self.height, self.pixel_format)
        frame.colorspace, frame.color_range = self.shown_matrix, self.range
        for target, plane in zip(_planes_of(frame), planes, strict=True):
            target[:] = plane
        return frame


@dataclass(frozen=True)
class Turn:
    """What a display matrix asks for, to the nearest quarter turn."""

    transposes: bool = False
    step_across: int = 1
    step_down: int = 1

    @classmethod
    def of(cls, frame: VideoFrame) -> Self:
        if Type.DISPLAYMATRIX not in frame.side_data:
            return cls()
        a, b, _, c, d, *_ = np.frombuffer(bytes(frame.side_data[Type.DISPLAYMATRIX]), np.int32).tolist()
        transposes = abs(b) > abs(a)
        return cls(transposes, *(-1 if value < 0 else 1 for value in ((c, b) if transposes else (a, d))))

    def upright(self, plane: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return (plane.T if self.transposes else plane)[:: self.step_down, :: self.step_across]


class Converter:
    """Each step has a reformatter of its own, which would otherwise be set up again for every frame."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._decoded, self._to_rgb, self._from_rgb = (VideoReformatter() for _ in range(3))

    def planes(self, frame: VideoFrame, turn: Turn) -> Planes:
        """A clip that changes size midway is brought to its first."""
        size = (self.layout.width, self.layout.height)[:: -1 if turn.transposes else 1]
        return [turn.upright(plane) for plane in self._stored(self._decoded, frame, *size)]

    def pixels(self, planes: Planes) -> Pixels:
        frame = self._to_rgb.reformat(
            self.layout.frame(planes), format="rgb24", interpolation=_EXACTLY, threads=usable_cores()
        )
        return np.ascontiguousarray(cast(Pixels, frame.to_ndarray()))

    def from_pixels(self, pixels: Pixels) -> Planes:
        frame = VideoFrame.from_ndarray(pixels, "rgb24")
        return self._stored(self._from_rgb, frame, self.layout.width, self.layout.height)

    def merged(self, planes: Planes, before: Pixels, after: Pixels) -> Planes:
        """`after`, but with the values of `planes` wherever it equals `before`, which is their RGB."""
        differs = before != after
        luma = chroma = differs[..., 0] | differs[..., 1] | differs[..., 2]
        if not luma.any():
            return planes
        if planes[1].shape != luma.shape:
            rows = luma[::2] | luma[1::2]
            chroma = rows[:, ::2] | rows[:, 1::2]
        redrawn = self.from_pixels(after)
        for new, old, changed in zip(redrawn, planes, (luma, chroma, chroma), strict=True):
            np.copyto(new, old, where=~changed)
        return redrawn

    def _stored(self, reformatter: VideoReformatter, frame: VideoFrame, width: int, height: int) -> Planes:
        frame.colorspace = self.layout.shown_matrix
        return _planes_of(
            reformatter.reformat(
                frame,
                width,
                height,
                self.layout.pixel_format,
                src_color_range=frame.color_range,
                dst_color_range=self.layout.range,
                interpolation=_EXACTLY,
                threads=usable_cores(),
            )
        )


def _planes_of(frame: VideoFrame) -> Planes:
    return [
        np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, plane.line_size)[:, : plane.width]
        for plane in frame.planes
    ]
