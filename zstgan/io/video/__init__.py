"""Clips in and out. The other modules here import PyAV, which comes with the extra [video]."""

import mimetypes
from pathlib import Path

from zstgan.extras import missing_extra
from zstgan.io.formats import SUFFIXES, why_unread

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
"""What is written, by suffix, as FFmpeg names them."""
STAMP_PREFIX = "zstgan "

_ALSO_READ = "3g2 3gp asf avi dv f4v flv m2ts mjpeg mjpg mpeg mpg mts mxf ogv qt rm rmvb ts vob wmv"
_USUAL_SUFFIXES = frozenset({*CONTAINERS, *(f".{name}" for name in _ALSO_READ.split())})


def is_clip(path: Path) -> bool:
    """By its suffix. If that is unknown, or a rare kind of video or sound, FFmpeg looks at the file."""
    if (suffix := path.suffix.lower()) in _USUAL_SUFFIXES:
        return True
    if suffix in SUFFIXES or why_unread(suffix):
        return False
    media_type = mimetypes.guess_type(f"a{suffix}")[0] or "video"
    if not media_type.startswith(("video", "audio")) or not path.is_file() or missing_extra("video", "Video"):
        return False
    from zstgan.io.video.container import holds_video

    return holds_video(path)
