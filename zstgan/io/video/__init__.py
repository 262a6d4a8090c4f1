"""Clips in and out. The other modules here import PyAV, which comes with the extra [video]."""

from pathlib import Path

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
"""By suffix, as FFmpeg names them."""
CLIP_KINDS = "MP4, MOV, MKV or WebM"
STAMP_PREFIX = "zstgan "


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS
