"""Writes a clip, which appears whole or not at all."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.codec.context import ThreadType
from av.container import OutputContainer
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.colour import on_white
from zstgan.io.files import replacing
from zstgan.io.video import CONTAINERS, STAMP_PREFIX
from zstgan.io.video.filters import EXACTLY, Chain
from zstgan.io.video.frames import Converter, Layout
from zstgan.io.video.reading import Clip, Frame, Timing
from zstgan.io.video.tracks import Tracks

# With B-frames, MP4 would get the length of a clip with a variable frame rate wrong.
_OPTIONS = {
    "libx264": {"crf": "16", "preset": "veryfast", "bf": "0"},
    "libx265": {"crf": "16", "preset": "veryfast", "x265-params": "bframes=0:log-level=none"},
    "libvpx-vp9": {
        "crf": "18",
        "b": "0",
        "deadline": "realtime",
        "cpu-used": "6",
        "row-mt": "1",
        "lag-in-frames": "0",
    },
    "libsvtav1": {"crf": "18", "preset": "9"},
    "prores_ks": {"profile": "4444"},
}


def _encoder_for(layout: Layout, kind: str) -> str:
    if layout.has_alpha:
        return "prores_ks" if kind == "mov" else "libvpx-vp9"
    if kind == "webm":
        return "libsvtav1" if layout.is_hdr else "libvpx-vp9"
    return "libx265" if layout.is_hdr else "libx264"


class Writer:
    """Made by `write_clip`."""

    def __init__(
        self, container: OutputContainer, layout: Layout, timing: Timing, source: Clip | None
    ) -> None:
        self._container, self._layout, self._tick = container, layout, timing.tick
        os.environ.setdefault("SVT_LOG", "1")  # That encoder has no option to keep it off the terminal.
        encoder = _encoder_for(layout, container.format.name)
        video = container.add_stream(encoder, timing.rate, dict(_OPTIONS[encoder]), time_base=timing.tick)
        assert isinstance(video, av.VideoStream)
        self._video, codec = video, video.codec_context
        width, height, shape = layout.width, layout.height, source.pixel_shape if source else Fraction(1)
        if encoder in ("libvpx-vp9", "libsvtav1"):
            # These store no pixel shape, and PyAV cannot put one in WebM's header.
            width, height = (round(width * shape), height) if shape > 1 else (width, round(height / shape))
            shape = Fraction(1)
        self._stretch = Chain(f"scale={width}:{height}:{EXACTLY}")
        codec.width, codec.height, codec.pix_fmt = width, height, layout.pixel_format
        codec.colorspace, codec.color_range = layout.matrix, layout.range
        codec.color_primaries, codec.color_trc = layout.primaries, layout.transfer
        codec.sample_aspect_ratio, codec.thread_type = shape, ThreadType.FRAME
        if encoder == "libx265" and container.format.name != "matroska":
            codec.codec_tag = "hvc1"  # Apple's players take no other.
        self.tracks = Tracks(source, container) if source else None
        self._durations: dict[int | None, int] = {}

    def add_frame(self, frame: Frame) -> None:
        stored, codec = self._layout.frame(frame.planes), self._video.codec_context
        if (stored.width, stored.height) != (codec.width, codec.height):
            stored = self._stretch(stored)
        stored.pts, stored.time_base, stored.colorspace = frame.start, self._tick, self._layout.matrix
        self._durations[frame.start] = frame.duration
        self._encode(stored)

    def finish(self) -> None:
        self._encode(None)
        if self.tracks:
            self.tracks.finish()

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.pop(packet.pts)  # Encoders drop it.
            self._container.mux(packet)


@contextmanager
def write_clip(
    path: Path, layout: Layout, timing: Timing, *, stamp: str | None = None, source: Clip | None = None
) -> Iterator[Writer]:
    """The suffix names the container. The result takes the other tracks of `source`.

    `stamp` and the source's damage go inside the file, where `read_stamp` finds them.
    """
    kind = CONTAINERS[path.suffix.lower()]
    options = {"fflags": "+bitexact"} | ({"movflags": "+faststart"} if kind in ("mp4", "mov") else {})
    try:
        with replacing(path) as scratch:
            scratch.touch()  # Python names the cause of a failure better.
            with av.open(str(scratch.absolute()), "w", kind, container_options=options) as container:
                if stamp:
                    damage = source.survey.damage if source else ""
                    container.metadata["comment"] = f"{STAMP_PREFIX}{stamp} {damage}".rstrip()
                writer = Writer(container, layout, timing, source)
                yield writer
                writer.finish()
    except av.FFmpegError as error:
        raise ZstganError(f"Cannot write {path}: {error.strerror}.") from error


def write_animation(
    frames: Sequence[Image.Image], milliseconds: Sequence[int], path: Path, stamp: str | None = None
) -> None:
    """At a constant rate, and cropped by a pixel to even sides, which every player takes."""
    width, height = (max(side // 2 * 2, 2) for side in frames[0].size)
    converter, step = Converter(Layout(width, height)), math.gcd(*milliseconds)
    tick, start = Fraction(step, 1000), 0
    with write_clip(path, converter.layout, Timing(tick, 1 / tick), stamp=stamp) as writer:
        for image, shown in zip(frames, milliseconds, strict=True):
            planes = converter.from_pixels(np.asarray(on_white(image).crop((0, 0, width, height))))
            for _ in range(shown // step):
                writer.add_frame(Frame(planes, start, 1))
                start += 1
