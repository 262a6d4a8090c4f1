"""Uploaded images. They are files under their own names, since that is what the commands read."""

import os
import secrets
import shutil
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cachetools import LRUCache

from zstgan.errors import ZstganError

MOST_UPLOAD_BYTES = 100 * 10**6
MOST_STORED_BYTES = 10**9

_LEAST_COUNTED_BYTES = 10**7  # Bounds the number of small files too.
_TOKEN_BYTES = 16


class Forgotten(ZstganError):
    """The page answers by uploading the image again."""


class Upload:
    """Its file lasts as long as it does."""

    def __init__(self, root: Path, name: str) -> None:
        if name in ("", "..") or Path(name).name != name or "\0" in name:
            raise ZstganError(f"'{name}' is not a file's name.")
        self.token = secrets.token_hex(_TOKEN_BYTES)
        self.path = root / self.token / name
        self.path.parent.mkdir()
        self.remove = weakref.finalize(self, shutil.rmtree, self.path.parent, ignore_errors=True)


class Uploads:
    """Keeps those that were used last, in a folder that only the user can read."""

    def __init__(self, most_bytes: int = MOST_STORED_BYTES) -> None:
        self._folder = TemporaryDirectory(prefix="zstgan-")
        self._root = Path(self._folder.name)
        self._kept = LRUCache[str, Upload](
            most_bytes, lambda upload: max(upload.path.stat().st_size, _LEAST_COUNTED_BYTES)
        )

    @contextmanager
    def new(self, name: str) -> Iterator[Upload]:
        """The caller writes its file, and calls `keep`."""
        upload = Upload(self._root, name)
        try:
            yield upload
        except BaseException:
            upload.remove()
            raise

    def keep(self, upload: Upload) -> None:
        self._kept[upload.token] = upload

    def path(self, token: str) -> Path:
        if token not in self._kept:
            raise Forgotten("The image is no longer here. Choose it again.")
        return self._kept[token].path

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for a result on its way out."""
        with TemporaryDirectory(dir=self._root) as folder:
            yield Path(folder)

    def as_named_by_user(self, message: str) -> str:
        """Without the folders of uploads."""
        start, *paths = message.split(f"{self._root}{os.sep}")
        return start + "".join(path.partition(os.sep)[2] for path in paths)

    def close(self) -> None:
        self._folder.cleanup()
