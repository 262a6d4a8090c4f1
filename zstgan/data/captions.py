"""A data set's captions, kept on disk so that a million of them take no memory."""

import sqlite3
import weakref
from collections.abc import Iterable
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.io.tables import read_lines


class Captions:
    def __init__(self) -> None:
        # With no name, SQLite uses a scratch file and deletes it afterwards.
        self._store = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._store.close)
        self._store.executescript("CREATE TABLE said (owner, lines); CREATE INDEX owners ON said (owner);")
        self.faults: list[str] = []
        """Why files could not be read. That only matters to a run that learns from captions."""

    def add_to_image(self, name: str, captions: Iterable[str]) -> None:
        # A line with no letter is no description: detection labels also lie beside images as .txt files.
        lines = [" ".join(caption.split()) for caption in captions if any(map(str.isalpha, caption))]
        if lines:
            text = "\n".join(lines).encode(errors="ignore")  # JSON can hold half of an emoji.
            try:
                self._store.execute("INSERT INTO said VALUES (?, ?)", (name, text))
            except sqlite3.OperationalError as error:
                raise OSError(f"Cannot keep the captions in /var/tmp or TMPDIR: {error}.") from error

    def add_to_class(self, name: str, captions: Iterable[str]) -> None:
        self.add_to_image(f"{name}/", captions)

    def add_file(self, name: str, path: Path) -> None:
        """An image's captions, one a line, if the file is there."""
        if path.is_file():
            self.add_to_image(name, self.lines_of(path))

    def lines_of(self, path: Path) -> list[str]:
        try:
            return read_lines(path)
        except ZstganError as error:
            self.faults.append(str(error))
            return []

    def of_image(self, name: str) -> tuple[str, ...]:
        rows = self._store.execute("SELECT lines FROM said WHERE owner = ? ORDER BY rowid", (name,))
        return tuple(caption for (lines,) in rows for caption in lines.decode().split("\n"))

    def of_class(self, name: str) -> tuple[str, ...]:
        return self.of_image(f"{name}/")
