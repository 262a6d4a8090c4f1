"""Clips in and out. The other modules here import PyAV, which is an extra: call `require_pyav` first."""

from importlib.util import find_spec
from pathlib import Path

from zstgan.errors import ZstganError

CONTAINERS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".webm": "webm"}
"""By suffix, as FFmpeg names them."""
CLIP_KINDS = "MP4, MOV, MKV or WebM"
INSTALL_PYAV = 'Video needs the extra [video]. In zstgan\'s source folder, run: pip install ".[video]"'
STAMP_PREFIX = "zstgan "


def is_clip(path: Path) -> bool:
    return path.suffix.lower() in CONTAINERS


def has_pyav() -> bool:
    return find_spec("av") is not None


def require_pyav() -> None:
    if not has_pyav():
        raise ZstganError(INSTALL_PYAV)
