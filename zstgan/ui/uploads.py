"""Uploaded photos and clips. They are files under their own names, since that is what the commands read."""

import os
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from threading import Lock

from cachetools import LRUCache

from zstgan.errors import ZstganError

MOST_UPLOAD_BYTES = 100 * 10**6
MOST_STORED_BYTES = 10**9

_LEAST_COUNTED_BYTES = 10**7  # Bounds the number of small files too.


class Forgotten(ZstganError):
    """An upload is no longer stored. The message is its token, and the page uploads the file again."""


class Upload:
    """An uploaded file, which is deleted with this object."""

    def __init__(self, root: Path, name: str) -> None:
        if name in ("", "..") or Path(name).name != name or "\0" in name:
            raise ZstganError(f"'{name}' is not a file's name.")
        self.path = Path(mkdtemp(dir=root), name)
        self.remove = weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)


class Uploads:
    """Keeps those that were used last, in a folder that only the user can read."""

    def __init__(self, most_bytes: int = MOST_STORED_BYTES) -> None:
        self._folder = TemporaryDirectory(prefix="zstgan-")
        self._root, self._lock = Path(self._folder.name), Lock()
        self._kept = LRUCache[str, Upload](
            most_bytes, lambda upload: max(upload.path.stat().st_size, _LEAST_COUNTED_BYTES)
        )

    @contextmanager
    def new(self, token: str, name: str) -> Iterator[Path]:
        """The caller writes the file. The tab makes up the `token`, which no one else can guess."""
        upload = Upload(self._root, name)
        try:
            yield upload.path
        except BaseException:
            upload.remove()
            raise
        with self._lock:
            self._kept.setdefault(token, upload)

    def path(self, token: str) -> Path:
        with self._lock:
            if token not in self._kept:
                raise Forgotten(token)
            return self._kept[token].path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for a result on its way out."""
        with TemporaryDirectory(dir=self._root) as folder:
            yield Path(folder)

    def as_named_by_user(self, message: str) -> str:
        """`message` without the uploads' temporary folders."""
        start, *paths = message.split(f"{self._root}{os.sep}")
        return start + "".join(path.partition(os.sep)[2] for path in paths)

    def close(self) -> None:
        self._folder.cleanup()
