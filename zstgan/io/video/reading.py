"""Reads a clip one frame at a time, as a player shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.codec.context import ThreadType
from av.container import InputContainer
from av.sidedata.sidedata import Type
from av.stream import Stream
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.colour import on_white, to_srgb
from zstgan.io.video.container import (
    check_size,
    hidden_borders,
    naming_damage,
    open_container,
    packets_from,
    video_of,
)
from zstgan.io.video.filters import EXACTLY, Chain, fitting_filters, upright_filters
from zstgan.io.video.frames import UNTAGGED, Converter, Layout, Planes, planes_of
from zstgan.io.video.survey import Survey, decoder_of

_USUAL_RATE = Fraction(30)
_LOST_SIDE_DATA = {
    "A53_CC": "closed captions",
    "DOVI_RPU_BUFFER": "Dolby Vision metadata",
    "DYNAMIC_HDR_PLUS": "HDR10+ metadata",
    "MASTERING_DISPLAY_METADATA": "the mastering display's metadata",
    "ICC_PROFILE": "the ICC profile",
    "SPHERICAL": "the 360-degree tag",
    "STEREO3D": "the 3D tag",
}


class Timing(NamedTuple):
    tick: Fraction
    """In seconds."""
    rate: Fraction
    """Frames a second, on average."""


class Frame(NamedTuple):
    planes: Planes
    start: int
    duration: int
    """Both in ticks."""


class Clip:
    """Made by `open_clip`."""

    def __init__(self, path: Path, container: InputContainer, survey: Survey, result_kind: str) -> None:
        self.container, self.survey = container, survey
        self.video = video = video_of(container, path)
        assert video.time_base
        rate = video.average_rate or video.guessed_rate or _USUAL_RATE
        self.timing = Timing(*(Fraction(x.numerator, x.denominator) for x in (video.time_base, rate)))
        self.origin = Fraction(max(container.start_time or 0, 0), av.time_base)
        """The time in the source at which the result starts. A camcorder's clock does not start at 0."""

        left, right, top, bottom = hidden_borders(container, video)
        width, height = map(max, zip(*survey.sizes, strict=True))
        width, height = width - left - right, height - top - bottom
        check_size((width, height), path)
        self._shaping = [f"crop=iw-{left + right}:ih-{top + bottom}:{left}:{top}:exact=1"]
        if len(survey.sizes) > 1:
            self._shaping += fitting_filters(width, height)
        self._shaping += upright_filters(survey.first)
        self.pixel_shape = video.sample_aspect_ratio or Fraction(1)
        if "transpose" in self._shaping:
            width, height, self.pixel_shape = height, width, 1 / self.pixel_shape
        layout = Layout.of(survey.first, (width, height), result_kind, has_alpha=survey.has_alpha)
        self.converter = Converter(layout)

    def share_at(self, frame: Frame) -> float:
        """From 0 at the first frame to 1 at the last, by time."""
        first, last = self.survey.first.pts or 0, self.survey.last_start
        since = frame.start + self.origin / self.timing.tick - first
        return min(max(float(since) / max(last - first, 1), 0), 1)

    def losses(self) -> list[str]:
        """What the result's frames lack, or have in another form."""
        first, layout, sizes = self.survey.first, self.converter.layout, self.survey.sizes
        bits, kept_bits = (
            each.components[0].bits for each in (first.format, av.VideoFormat(layout.pixel_format))
        )
        kept_bits = 8 if self.survey.has_alpha else kept_bits
        losses = {
            f"the depth of {bits} bits (now {kept_bits})": bits > kept_bits,
            "alpha (laid on white)": self.survey.has_alpha and not layout.has_alpha,
            "the second field of each frame (deinterlaced)": self.survey.is_interlaced,
            f"the changes of size (all is fitted into {layout.width} x {layout.height})": len(sizes) > 1,
        }
        losses |= {loss: Type[kind] in first.side_data for kind, loss in _LOST_SIDE_DATA.items()}
        return [loss for loss, happens in losses.items() if happens]

    def __iter__(self) -> "Iterator[Frame | av.Packet[Stream]]":
        """Frames in the order shown, among the packets of the other tracks."""
        layout, tick = self.converter.layout, self.timing.tick
        to_rgba = Chain(*self._shaping, f"scale={EXACTLY}", "format=rgba")
        store = Chain(*([] if self.survey.has_alpha else self._shaping), *layout.storing())
        usual, last = max(round(1 / (self.timing.rate * tick)), 1), None
        for item in self._decoded():
            if not isinstance(item, av.VideoFrame):
                yield item
                continue
            start = item.pts if item.pts is not None else last + usual if last is not None else 0
            last = start if last is None else max(start, last + 1)  # No muxer takes a step back.
            stored = store(_concealed(to_rgba(item), layout) if self.survey.has_alpha else item)
            yield Frame(planes_of(stored), last, item.duration or usual)

    def _decoded(self) -> "Iterator[av.VideoFrame | av.Packet[Any]]":
        decoder, tick = decoder_of(self.video), self.timing.tick
        # With a thread for each frame, a bad packet would take good frames with it.
        decoder.thread_type = ThreadType.SLICE if self.survey.damage else ThreadType.AUTO
        deinterlacer = Chain(
            *(["bwdif=send_frame:deint=interlaced", f"settb={tick}"] * self.survey.is_interlaced)
        )
        for packet in chain(packets_from(self.container, self.origin), [None]):
            if packet is not None and packet.stream_index != self.video.index:
                yield packet
                continue
            for frame in _decode(decoder, packet):
                frame.time_base, frame.color_primaries, frame.color_trc = tick, UNTAGGED, UNTAGGED
                if frame.colorspace == UNTAGGED:
                    frame.colorspace = self.converter.layout.shown_matrix
                yield from deinterlacer.push(frame)
        yield from deinterlacer.push(None)


def _decode(decoder: av.VideoCodecContext, packet: "av.Packet[Any] | None") -> list[av.VideoFrame]:
    with suppress(av.FFmpegError):  # The survey has noted it.
        return decoder.decode(packet)
    return []


def _concealed(rgba: av.VideoFrame, layout: Layout) -> av.VideoFrame:
    """Without the colours that alpha hides, which the networks and the result must not get."""
    image = to_srgb(Image.fromarray(rgba.to_ndarray()))
    image = image if layout.has_alpha else on_white(image)
    return av.VideoFrame.from_ndarray(np.asarray(image.convert("RGBA")), "rgba")


@contextmanager
def open_clip(
    path: Path, result_kind: str = "mp4", progress: Callable[[float], None] = lambda share: None
) -> Iterator[Clip]:
    """Its frames suit a result in that one of `CONTAINERS`. `progress` is told of the survey."""
    survey = Survey(path, progress)
    with open_container(path) as container:
        yield Clip(path, container, survey, result_kind)


def first_frame(path: Path) -> Image.Image:
    """Upright, with no survey of the rest: enough to tell what the clip shows."""
    with open_container(path) as container, naming_damage(path):
        for frame in container.decode(video_of(container, path)):
            return Image.fromarray(Chain(*upright_filters(frame), "format=rgb24")(frame).to_ndarray())
    raise ZstganError(f"Cannot read {path}: it has no frames.")
