"""Writes a clip, which appears whole or not at all."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.colour import on_white
from zstgan.io.files import replacing
from zstgan.io.video import CONTAINERS, STAMP_PREFIX
from zstgan.io.video.frames import Converter, Layout
from zstgan.io.video.reading import Frame, Timing
from zstgan.io.video.sound import SoundTrack

# With B-frames, MP4 would get the length of a clip with a variable frame rate wrong.
_H264 = {"crf": "16", "preset": "veryfast", "bf": "0"}
_VP9 = {"crf": "18", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1", "lag-in-frames": "0"}


class Writer:
    """Made by `write_clip`."""

    def __init__(
        self,
        container: OutputContainer,
        layout: Layout,
        timing: Timing,
        pixel_shape: Fraction,
        sound: Sequence[av.AudioStream],
    ) -> None:
        self._container, self._layout, self._tick = container, layout, timing.tick
        encoder, options = ("libvpx-vp9", _VP9) if container.format.name == "webm" else ("libx264", _H264)
        video = container.add_stream(encoder, timing.rate, dict(options), time_base=timing.tick)
        assert isinstance(video, av.VideoStream)
        self._video, codec = video, video.codec_context
        codec.width, codec.height, codec.pix_fmt = layout.width, layout.height, layout.pixel_format
        codec.colorspace, codec.color_range = layout.matrix, layout.range
        codec.color_primaries, codec.color_trc = layout.primaries, layout.transfer
        codec.sample_aspect_ratio, codec.thread_type = pixel_shape, "FRAME"
        self._tracks = {track.index: SoundTrack(track, container) for track in sound}
        self._durations: dict[int | None, int] = {}

    def add_frame(self, frame: Frame) -> None:
        stored = self._layout.frame(frame.planes)
        stored.pts, stored.time_base, stored.colorspace = frame.start, self._tick, self._layout.matrix
        self._durations[frame.start] = frame.duration
        self._encode(stored)

    def add_sound(self, packet: "av.Packet[av.AudioStream]") -> None:
        self._tracks[packet.stream.index].add(packet)

    def finish(self) -> None:
        self._encode(None)
        for track in self._tracks.values():
            track.add(None)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._video.encode(frame):
            packet.duration = self._durations.pop(packet.pts)  # Encoders drop it.
            self._container.mux(packet)


@contextmanager
def write_clip(
    path: Path,
    layout: Layout,
    timing: Timing,
    *,
    stamp: str | None = None,
    pixel_shape: Fraction = Fraction(1),
    sound: Sequence[av.AudioStream] = (),
) -> Iterator[Writer]:
    """The suffix names the container. `stamp` goes inside the file, where `read_stamp` finds it."""
    kind = CONTAINERS[path.suffix.lower()]
    options = {"fflags": "+bitexact"} | ({"movflags": "+faststart"} if kind in ("mp4", "mov") else {})
    try:
        with replacing(path) as scratch:
            scratch.touch()  # Python names the cause of a failure better.
            with av.open(str(scratch.absolute()), "w", kind, container_options=options) as container:
                if stamp:
                    container.metadata["comment"] = STAMP_PREFIX + stamp
                writer = Writer(container, layout, timing, pixel_shape, sound)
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
