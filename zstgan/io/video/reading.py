"""Reads a clip, one frame at a time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.stream import Disposition

from zstgan.errors import ZstganError, ZstganWarning
from zstgan.io.video import CLIP_KINDS, STAMP_PREFIX
from zstgan.io.video.frames import Converter, Layout, Planes, Turn
from zstgan.native import core

_HDR_TRANSFERS = {16: "PQ, as in HDR10 and Dolby Vision", 18: "HLG, as phones record it"}
_USUAL_RATE = Fraction(30)
_MISSING_SECONDS = 1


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

    def __init__(self, path: Path, container: InputContainer) -> None:
        self.path, self._container = path, container
        self._video = video = _video_of(container, path)
        assert video.time_base
        self.timing = Timing(video.time_base, video.average_rate or video.guessed_rate or _USUAL_RATE)
        first, self._first_start, self._last_start = _survey(path)
        if name := _HDR_TRANSFERS.get(first.color_trc):
            raise ZstganError(
                f"Cannot read {path}: it is HDR ({name}), which zstgan does not tone-map. Export it as SDR."
            )
        self._turn, self.converter = Turn.of(first), Converter(Layout.of(first))
        shape = video.sample_aspect_ratio or Fraction(1)
        self.pixel_shape = 1 / shape if self._turn.transposes else shape
        self.sound = [track for track in container.streams.audio if track.codec_context]
        if len(self.sound) < len(container.streams.audio):
            warnings.warn(
                f"A sound track of {path} is of an unknown kind, and is left out.", ZstganWarning, 2
            )

    def share_at(self, frame: Frame) -> float:
        """From 0 at the first frame to 1 at the last, by time."""
        return min(
            max((frame.start - self._first_start) / max(self._last_start - self._first_start, 1), 0), 1
        )

    def __iter__(self) -> "Iterator[Frame | av.Packet[av.AudioStream]]":
        """Frames in the order shown, among the packets of `sound`."""
        self._video.thread_type = "AUTO"
        usual, last = max(round(1 / (self.timing.rate * self.timing.tick)), 1), None
        with naming_damage(self.path):
            for packet in self._container.demux(self._video, *self.sound):
                if packet.stream.type == "audio":
                    if packet.size:
                        yield packet  # type: ignore[misc]
                    continue
                for frame in self._video.decode(packet):
                    start = frame.pts if frame.pts is not None else last + usual if last is not None else 0
                    last = start if last is None else max(start, last + 1)  # No muxer takes a step back.
                    yield Frame(self.converter.planes(frame, self._turn), last, frame.duration or usual)


@contextmanager
def open_clip(path: Path) -> Iterator[Clip]:
    with _open(path) as container:
        yield Clip(path, container)


def read_stamp(path: Path) -> str | None:
    """What `write_clip` was given. None for any other file."""
    with suppress(ZstganError), _open(path) as container:
        comment = {key.lower(): value for key, value in container.metadata.items()}.get("comment", "")
        return comment.removeprefix(STAMP_PREFIX) if comment.startswith(STAMP_PREFIX) else None
    return None


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except av.FFmpegError as error:
        cause = error.strerror if isinstance(error, OSError) else f"it is damaged, or is not {CLIP_KINDS}"
        raise ZstganError(f"Cannot read {path}: {cause}.") from error


def _open(path: Path) -> InputContainer:
    # FFmpeg goes by a file's content, and would follow a playlist to other files or to the network.
    options = {"format_whitelist": "mov,matroska"}
    with naming_damage(path):
        return av.open(str(path.absolute()), container_options=options, metadata_errors="replace")


def _video_of(container: InputContainer, path: Path) -> av.VideoStream:
    """The first that is no cover image."""
    for video in container.streams.video:
        if video.codec_context and not video.disposition & Disposition.attached_pic:
            try:
                core.check_image_size((video.width, video.height))
            except ValueError as error:
                raise ZstganError(f"Cannot read {path}: {error}") from error
            return video
    raise ZstganError(f"Cannot read {path}: it holds no video of a known kind.")


def _survey(path: Path) -> tuple[av.VideoFrame, int, int]:
    """The first frame, and when the first and the last start. A header may lack the length, or be wrong."""
    first, last_start, end = None, 0, 0.0
    with _open(path) as container, naming_damage(path):
        video = _video_of(container, path)
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index == video.index:
                first = first or next(iter(video.decode(packet)), None)
                last_start = last_start if packet.is_discard else max(last_start, packet.pts or 0)
        promised = (container.duration or 0) / av.time_base
    if first is None:
        raise ZstganError(f"Cannot read {path}: it has no frames.")
    if end < promised - _MISSING_SECONDS:
        warnings.warn(f"{path} breaks off after {end:.1f} of {promised:.1f} seconds.", ZstganWarning, 2)
    return first, first.pts or 0, last_start
