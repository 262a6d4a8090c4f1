"""The folder that results go to: one command writes there at a time."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.io.locks import locked_folder
from zstgan.reporting import Reporter


def claim(out: Path, reporter: Reporter) -> AbstractContextManager[None]:
    """Locks the folder, and waits if another command holds the lock."""
    if not out.exists():
        check_writable([out])
    elif not out.is_dir():
        raise ZstganError(f"{out} is a file. Give a folder for `out`.")
    return locked_folder(out, lambda: reporter.say(f"Waiting for another command that is writing to {out}"))


def check_writable(folders: Iterable[Path]) -> None:
    """Refuses a read-only folder once, before any work starts."""
    for folder in dict.fromkeys(folders):
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        if nearest.is_dir() and not os.access(nearest, os.W_OK | os.X_OK, effective_ids=True):
            raise ZstganError(f"Cannot write in {nearest}: it is read-only. Choose another `out`.")
