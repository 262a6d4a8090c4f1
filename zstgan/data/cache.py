"""Arrays too large for memory, kept outside the data folder."""

import hashlib
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from zstgan.io.files import cache_folder, naming_full_disk, replacing

_KEPT_SECONDS = 30 * 24 * 3600


def digest(parts: Iterable[object]) -> str:
    """`fingerprint` for a stream of values that is too long to hold in memory."""
    running = hashlib.sha256()
    for part in parts:
        running.update(f"{part!r}\n".encode())
    return running.hexdigest()[:24]


def stamp(path: Path) -> tuple[str, int, int, int]:
    """Changes whenever the file does. A copy can keep the modification time, but not the other."""
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns


def cached_file(kind: str, name: str, write: Callable[[BinaryIO], object], size: int | None = None) -> Path:
    """Calls `write` unless the file is there already. Others of its kind go after a month without use.

    A file that was cut short is written again: one that has not `size` bytes, or an incomplete `.npy`.
    """
    path = cache_folder() / kind / name
    if path.exists() and is_whole(path, size):
        with suppress(PermissionError):  # A cache that someone else filled is still good to read.
            path.touch()
        return path
    for other in path.parent.glob("*"):
        with suppress(OSError):
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
    with replacing(path) as scratch, scratch.open("wb") as file:
        write(file)
    return path


def cached_array(kind: str, key: Iterable[object], compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    path = cached_file(kind, f"{digest(key)}.npy", lambda file: np.save(file, compute()))
    return np.asarray(np.load(path))


def is_whole(path: Path, size: int | None = None) -> bool:
    if path.suffix == ".npy":
        try:
            np.lib.format.open_memmap(path, "r")
        except ValueError:
            return False
    return size in (None, path.stat().st_size)


def scratch_file() -> BinaryIO:
    """A nameless file that is deleted with the process. It is in the cache, as /tmp is often memory."""
    cache_folder().mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryFile(dir=cache_folder())


def scratch_array(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros in a memory-mapped scratch file."""
    size, block = int(np.prod(shape)) * np.dtype(dtype).itemsize, bytes(1 << 20)
    with naming_full_disk(cache_folder()), scratch_file() as file:
        # Written out, so that a full disk is an error here and not a crash when a page is first touched.
        file.writelines(block[: size - start] for start in range(0, size, len(block)))
        file.flush()
        return np.memmap(file, dtype, "r+", shape=shape)
