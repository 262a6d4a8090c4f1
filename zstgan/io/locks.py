"""One process writes to a folder at a time."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked_folder(folder: Path, if_busy: Callable[[], object] = lambda: None) -> Iterator[None]:
    """Makes `folder` and waits for its turn, unless `if_busy` raises. One that it made goes if left empty.

    The lock is on the folder itself, so it adds no file and ends with the process.
    """
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    descriptor = _lock(folder, if_busy)
    try:
        yield
    finally:
        with suppress(OSError):
            for each in made:
                each.rmdir()
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # Closing is not enough while a forked child lives.
        os.close(descriptor)


def _lock(folder: Path, if_busy: Callable[[], object]) -> int:
    while True:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if_busy()
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            # The other may have written nothing, and taken the folder away again.
            if folder.exists() and os.path.samestat(folder.stat(), os.fstat(descriptor)):
                return os.dup(descriptor)
        finally:
            os.close(descriptor)
