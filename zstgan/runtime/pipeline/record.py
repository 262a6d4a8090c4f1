"""The table that says where each result came from."""

import csv
import os
from collections.abc import Iterable
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.io.files import replacing
from zstgan.runtime.pipeline.plan import Output

RECORD_FILE = "translations.csv"

_COLUMNS = ["output", "source", "target", "seed", "model"]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", " ")


class Record:
    """Rows of earlier runs stay, for as long as their results do."""

    def __init__(self, out: Path, model: Path, *, overwrite: bool) -> None:
        self.path, self._model = out / RECORD_FILE, model
        self._rows: dict[str, list[str]] = {}
        if not self.path.exists():
            return
        with self.path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            rows = csv.reader(file)
            if next(rows, None) == _COLUMNS:
                self._rows = {row[0]: row for row in rows if row and (out / _as_file(row[0])).is_file()}
            elif not overwrite:
                raise ZstganError(
                    f"{self.path} is another table. Choose another `out`, or add `overwrite=True`."
                )

    def add(self, outputs: Iterable[Output]) -> None:
        for source, spec, path in outputs:
            if spec.layout == "mask":
                continue
            name, seed = self._name(path), "" if spec.seed is None else str(spec.seed)
            target = _inert(spec.target, "'")
            self._rows[name] = [name, _inert(source, "./"), target, seed, _inert(self._model, "./")]

    def remove(self, outputs: Iterable[Output]) -> None:
        for output in outputs:
            self._rows.pop(self._name(output.path), None)

    def save(self) -> None:
        with (
            replacing(self.path) as scratch,
            scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file,
        ):
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([_COLUMNS, *sorted(self._rows.values())])

    def _name(self, path: Path) -> str:
        return _inert(os.fsencode(path.relative_to(self.path.parent)).decode(errors="surrogateescape"), "./")


def _as_file(name: str) -> str:
    """The table is UTF-8, whatever the locale takes file names for."""
    return os.fsdecode(name.encode(errors="surrogateescape"))


def _inert(value: object, guard: str) -> str:
    """Keeps a spreadsheet from running a cell as a formula. A path stays a path."""
    text = str(value)
    return guard + text if text.startswith(_FORMULA_STARTS) else text
