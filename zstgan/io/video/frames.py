"""A clip's frames as planes of luma and chroma. What is not redrawn never passes through RGB."""

from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from av import VideoFrame
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from zstgan.io.cicp import HLG, PQ
from zstgan.io.images import Pixels
from zstgan.io.video.filters import EXACTLY, Chain

Planes = list[NDArray[Any]]
"""Y, U, V and perhaps alpha, upright, of 8 or 10 bits."""

# As ITU-T H.273 numbers matrices, primaries and transfer functions.
_RGB, _BT709, UNTAGGED, _BT601, _BT2020, _SRGB = 0, 1, 2, 6, 9, 13
_LONGEST_SD_SIDE = 1024
_FADE_LEVELS = 192  # Of 1,024.


@dataclass(frozen=True)
class Layout:
    """How a result's frames are stored: upright, and with the source's colour tags."""

    width: int
    height: int
    matrix: int = _BT709
    range: int = ColorRange.MPEG
    primaries: int = _BT709
    transfer: int = _BT709
    pixel_format: str = "yuv420p"

    @classmethod
    def of(cls, frame: VideoFrame, size: tuple[int, int], container: str, *, has_alpha: bool) -> Self:
        """With as much of the source as the container can hold."""
        layout = cls(*size)
        if not (frame.format.is_rgb or frame.format.has_palette or frame.colorspace == _RGB):
            levels = ColorRange.JPEG if frame.color_range == ColorRange.JPEG else ColorRange.MPEG
            layout = cls(*size, frame.colorspace, levels, frame.color_primaries, frame.color_trc)
        elif frame.color_trc in (PQ, HLG):
            layout = cls(*size, _BT2020, ColorRange.MPEG, frame.color_primaries, frame.color_trc)
        if has_alpha and container == "mov":
            return replace(layout, pixel_format="yuva444p10le", range=ColorRange.MPEG)
        if has_alpha and container != "mp4" and not layout.is_hdr:
            return replace(layout, pixel_format="yuva420p")
        # H.264 and HEVC halve chroma only at even sizes.
        chroma = "444" if (size[0] % 2 or size[1] % 2) and container != "webm" else "420"
        return replace(layout, pixel_format=f"yuv{chroma}p{'10le' if layout.is_hdr else ''}")

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def has_alpha(self) -> bool:
        return self.pixel_format.startswith("yuva")

    @property
    def shown_matrix(self) -> int:
        """With no tag, players go by the size."""
        if self.matrix != UNTAGGED:
            return self.matrix
        return _BT709 if max(self.width, self.height) > _LONGEST_SD_SIDE else _BT601

    def storing(self, *options: str) -> list[str]:
        """The filters that give this format. `options` are further ones of `scale`."""
        colour = f"out_color_matrix={self.shown_matrix}:out_range={int(self.range)}"
        return [":".join([f"scale={EXACTLY}", colour, *options]), f"format={self.pixel_format}"]

    def frame(self, planes: Planes) -> VideoFrame:
        frame = VideoFrame(self.width, self.height, self.pixel_format)
        frame.colorspace, frame.color_range = self.shown_matrix, self.range
        frame.color_primaries, frame.color_trc = self.primaries, self.transfer
        for target, plane in zip(planes_of(frame), planes, strict=True):
            target[:] = plane
        return frame


class Converter:
    """Between planes and the RGB that the networks take, where white is HDR's reference white."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        to_sdr = f"out_primaries={_BT709}:out_transfer={_SRGB}"  # With EXACTLY, swscale garbles this.
        from_sdr = f"in_primaries={_BT709}:in_transfer={_SRGB}"
        to_hdr = f"out_primaries={layout.primaries}:out_transfer={layout.transfer}"
        self._to_rgb = Chain(f"scale={to_sdr if layout.is_hdr else EXACTLY}", "format=rgb24")
        self._from_rgb = Chain(*(layout.storing(from_sdr, to_hdr) if layout.is_hdr else layout.storing()))

    def pixels(self, planes: Planes) -> Pixels:
        frame = self.layout.frame(planes)
        if not self.layout.is_hdr:
            frame.color_primaries = frame.color_trc = UNTAGGED  # swscale refuses tags that it does not know.
        return np.ascontiguousarray(cast(Pixels, self._to_rgb(frame).to_ndarray()))

    def from_pixels(self, pixels: Pixels) -> Planes:
        return planes_of(self._from_rgb(VideoFrame.from_ndarray(pixels, "rgb24")))

    def merged(self, planes: Planes, before: Pixels, after: Pixels) -> Planes:
        """`after`, but with the values of `planes` wherever it equals `before`, which is their RGB."""
        differs = before != after
        luma = chroma = differs[..., 0] | differs[..., 1] | differs[..., 2]
        if not luma.any():
            return planes
        if planes[1].shape != luma.shape:
            even = np.pad(luma, [(0, side % 2) for side in luma.shape])
            rows = even[::2] | even[1::2]
            chroma = rows[:, ::2] | rows[:, 1::2]
        redrawn = self.from_pixels(after)[:3]
        if self.layout.is_hdr:
            redrawn = list(map(_with_highlights, redrawn, self.from_pixels(before), planes))
        for new, old, changed in zip(redrawn, planes, (luma, chroma, chroma), strict=False):
            np.copyto(new, old, where=~changed)
        return redrawn + planes[3:]


def _with_highlights(after: NDArray[Any], before: NDArray[Any], source: NDArray[Any]) -> NDArray[np.uint16]:
    """Adds what SDR cut off. It fades as the change grows, or a soft edge would become a seam."""
    old = before.astype(np.float32)
    share = (1 - np.abs(after - old) / _FADE_LEVELS).clip(min=0)
    return cast(NDArray[np.uint16], np.rint(after + (source - old) * share).clip(0, 1023).astype(np.uint16))


def planes_of(frame: VideoFrame) -> Planes:
    kind = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return [
        np.frombuffer(memoryview(plane), kind).reshape(plane.height, -1)[:, : plane.width]
        for plane in frame.planes
    ]
