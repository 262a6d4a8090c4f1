"""Files that appear whole or not at all, and the folder for caches."""

import errno
import hashlib
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

import platformdirs

SCRATCH_FILES = f".{'[0-9a-f]' * 16}.partial"
"""The pattern of what `replacing` leaves behind if its process is killed."""

_STALE_SECONDS = 6 * 3600
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL_BELOW_BYTES = 1 << 16


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _clear_stale_scratch(path.parent.absolute())
    scratch = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with naming_full_disk(path):
            yield scratch
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
    except OSError as error:
        if str(error.filename) != str(scratch):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):  # A read-only disk refuses even this, which would hide the first error.
            scratch.unlink()


@contextmanager
def naming_full_disk(path: Path) -> Iterator[None]:
    """A write that finds no room names no file. This makes it name `path`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise OSError(error.errno, error.strerror, str(path)) from error
        if _is_full(path if path.is_dir() else path.parent):  # NumPy, torch and safetensors hide the cause.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        raise


def _is_full(folder: Path) -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(folder)
        return usage.free < _FULL_BELOW_BYTES < usage.used
    return False


@lru_cache(maxsize=4096)  # Once for a folder, however many files go into it.
def _clear_stale_scratch(folder: Path) -> None:
    """A recent one may belong to a process that is still at work, perhaps on another machine."""
    for scratch in folder.glob(SCRATCH_FILES):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > _STALE_SECONDS:
                scratch.unlink()


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: object) -> str:
    """A short name for plain values: equal values, equal name."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def cache_folder() -> Path:
    return Path(os.environ.get("ZSTGAN_CACHE") or platformdirs.user_cache_path("zstgan"))
