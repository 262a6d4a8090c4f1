"""The folder that results go to: one command writes there at a time."""

import fcntl
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.reporting import Reporter


@contextmanager
def claim(out: Path, reporter: Reporter) -> Iterator[None]:
    """Waits for its turn. The lock is on the folder itself, so it adds no file and ends with the process."""
    if out.exists() and not out.is_dir():
        raise ZstganError(f"{out} is a file. Give a folder for --out.")
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    if made:
        check_writable([out])
    descriptor = _lock(out, reporter)
    try:
        yield
    finally:
        with suppress(OSError):  # Only if they are still empty.
            for folder in made:
                folder.rmdir()
        os.close(descriptor)


def _lock(folder: Path, reporter: Reporter) -> int:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                reporter.say(f"Waiting for another command that is writing to {folder}")
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The other may have written nothing, and taken the folder away again.
            if folder.exists() and os.path.samestat(folder.stat(), os.fstat(descriptor)):
                return os.dup(descriptor)
        finally:
            os.close(descriptor)


def check_writable(folders: Iterable[Path]) -> None:
    """So that the cause is told once, and before any work."""
    for folder in dict.fromkeys(folders):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if nearest.is_dir() and not os.access(nearest, os.W_OK | os.X_OK, effective_ids=True):
            raise ZstganError(f"Cannot write in {nearest}: it is read-only. Choose another --out.")
