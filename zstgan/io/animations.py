"""Animated GIF, WebP, PNG and AVIF. They need no extra, and are held in memory."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image, ImageSequence

from zstgan.errors import ZstganError, warn_of_losses
from zstgan.io.colour import on_white
from zstgan.io.decoding import with_image
from zstgan.io.images import Original, save_image
from zstgan.io.metadata import losses_of
from zstgan.native import core

ANIMATED_FORMATS = {".gif": "GIF", ".webp": "WEBP", ".png": "PNG", ".apng": "PNG", ".avif": "AVIF"}

_HEAD_BYTES = 2048


class Animation(NamedTuple):
    frames: list[Original]
    milliseconds: list[float]
    plays: int
    """0 for ever."""


def is_animation(path: Path) -> bool:
    def is_animated(image: Image.Image) -> bool:
        return image.format in ANIMATED_FORMATS.values() and getattr(image, "is_animated", False)

    if path.suffix.lower() not in ANIMATED_FORMATS:
        return False
    with suppress(OSError, ZstganError), path.open("rb") as file:  # A failure is named when it is read.
        head = file.read(_HEAD_BYTES)  # A folder's first result waits for this, and most PNGs show it here.
        is_still_png = head.startswith(b"\x89PNG") and b"IDAT" in head and b"acTL" not in head
        return not is_still_png and with_image(path, is_animated)
    return False


def read_animation(path: Path) -> Animation:
    def read(image: Image.Image) -> tuple[Animation, list[str]]:
        if image.width * image.height * getattr(image, "n_frames", 1) > core.MOST_PIXELS:
            most = f"{core.MOST_PIXELS // 10**6} million pixels"
            raise ValueError(f"An animation may have at most {most} in all. Save it as a video.")
        loop = image.info.get("loop", None if image.format == "GIF" else 0)
        # A GIF counts repeats, and the others count plays.
        animation = Animation([], [], 1 if loop is None else loop + (image.format == "GIF" and loop > 0))
        has_poster = image.info.get("default_image", False)
        for frame in ImageSequence.Iterator(image):
            core.check_image_size(frame.size)
            frame.load()
            if frame.tell() > 0 or not has_poster:
                animation.frames.append(Original.of(frame))
                animation.milliseconds.append(frame.info.get("duration", 0))
        return animation, losses_of(image)

    animation, losses = with_image(path, read)
    warn_of_losses(path, losses)
    return animation


def write_animation(
    frames: Sequence[Image.Image],
    milliseconds: Sequence[float],
    path: Path,
    stamp: str | None = None,
    plays: int = 0,
) -> None:
    """The suffix names the format. A GIF is sRGB, and is laid on white unless its alpha is all or nothing."""
    kind = ANIMATED_FORMATS[path.suffix.lower()]
    options: dict[str, Any] = {"loop": plays}
    if any(frame.mode == "RGBA" for frame in frames):
        frames = [frame.convert("RGBA") for frame in frames]
    if kind == "GIF":
        options = {} if plays == 1 else {"loop": max(plays - 1, 0)}
        if any(frame.mode == "RGBA" and any(frame.getchannel("A").histogram()[1:255]) for frame in frames):
            warn_of_losses(path, ["alpha (laid on white)"])
            frames = list(map(on_white, frames))
        if frames[0].mode == "RGBA":
            options["disposal"] = 2  # Or the last frame would show through.
    first, *rest = frames
    durations = list(milliseconds if kind == "PNG" else map(round, milliseconds))
    save_image(first, path, kind, stamp, save_all=True, append_images=rest, duration=durations, **options)
