"""Opens a clip's file, and reads what its header says."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import av.logging
from av.container import InputContainer
from av.stream import Disposition

from zstgan.errors import ZstganError, explained
from zstgan.io.video import STAMP_PREFIX
from zstgan.native import core

# FFmpeg shows still images, text and any file with JPEGs in it, such as Thumbs.db, as video too.
_STILLS = re.compile(r".*_pipe|image2.*|mjpeg|ico|tty|x?bin|adf|idf")
_LONGEST_OVERLAP, _LONGEST_PAUSE = 0.1, 10  # In seconds, as in the ffmpeg command.


@contextmanager
def open_container(path: Path) -> Iterator[InputContainer]:
    # With no protocols, a playlist cannot lead FFmpeg to other files or to the network.
    options: dict[str, Any] = {"container_options": {"protocol_whitelist": "none"}}
    if int(av.__version__.partition(".")[0]) < 19:  # These would refuse a title that is not UTF-8.
        options["metadata_errors"] = "replace"
    with ExitStack() as stack:
        with naming_damage(path):
            file = stack.enter_context(path.open("rb"))
            container = av.open(file, "r", **options)
        yield stack.enter_context(container)


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError) as error:
        is_unopened = not isinstance(error, av.FFmpegError) and error.filename
        cause = error.strerror if is_unopened else "it is damaged, or is no video that FFmpeg reads"
        raise ZstganError(f"Cannot read {path}: {cause}.") from error


def video_of(container: InputContainer, path: Path) -> av.VideoStream:
    """The first that is no cover image."""
    for video in container.streams.video:
        if video.codec_context and not video.disposition & Disposition.attached_pic:
            check_size((video.codec_context.width, video.codec_context.height), path)
            return video
    raise ZstganError(f"Cannot read {path}: it holds no video of a known kind.")


def check_size(size: tuple[int, int], path: Path) -> None:
    with explained(f"Cannot read {path}: "):
        core.check_image_size(size)


def holds_video(path: Path) -> bool:
    with suppress(ZstganError), open_container(path) as container:
        return not _STILLS.fullmatch(container.format.name) and bool(video_of(container, path))
    return False


def read_stamp(path: Path) -> tuple[str | None, str]:
    """The stamp and the damage that `write_clip` was given. None for any other file."""
    with suppress(ZstganError), open_container(path) as container:
        comment = {key.lower(): value for key, value in container.metadata.items()}.get("comment", "")
        if comment.startswith(STAMP_PREFIX):
            stamp, _, damage = comment.removeprefix(STAMP_PREFIX).partition(" ")
            return stamp, damage
    return None, ""


def packets_from(container: InputContainer, origin: Fraction) -> "Iterator[av.Packet[Any]]":
    """Those that can be read, timed from `origin`. Where recordings were joined, the clock runs on."""
    may_jump = container.format.name in ("mpeg", "mpegts", "ogg")
    shifts, expected = dict[int, int](), dict[int, int]()
    with suppress(av.FFmpegError):
        for packet in container.demux():
            index, tick = packet.stream_index, packet.time_base
            if not packet.size or not tick:
                continue
            shifts.setdefault(index, round(origin / tick))
            if may_jump and packet.dts is not None and container.streams[index].type in ("video", "audio"):
                jump = packet.dts - expected.get(index, packet.dts)
                shifts[index] += 0 if -_LONGEST_OVERLAP < jump * tick < _LONGEST_PAUSE else jump
                expected[index] = packet.dts + (packet.duration or 0)
            packet.pts = None if packet.pts is None else packet.pts - shifts[index]
            packet.dts = None if packet.dts is None else packet.dts - shifts[index]
            yield packet


def hidden_borders(container: InputContainer, video: av.VideoStream) -> tuple[int, ...]:
    """Left, right, top and bottom, which a player crops. PyAV gives them only in FFmpeg's printed summary."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)
    try:
        summary = container.dumps_format()
    finally:
        av.logging.set_level(level)
    streams = re.split(r"^ +Stream #0:(\d+)", summary, flags=re.MULTILINE)
    own = dict(zip(streams[1::2], streams[2::2], strict=True)).get(str(video.index), "")
    found = re.search(r"^ +Frame [Cc]ropping: (\d+)/(\d+)/(\d+)/(\d+)", own, re.MULTILINE)
    return tuple(map(int, found.groups())) if found else (0, 0, 0, 0)
