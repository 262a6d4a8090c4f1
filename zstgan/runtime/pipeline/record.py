"""The table that says where each result came from, and how good it is."""

import csv
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.io.files import replacing
from zstgan.runtime.pipeline.measures import Measures
from zstgan.runtime.pipeline.plan import Output

RECORD_FILE = "translations.csv"

_ORIGIN_COLUMNS = ["output", "source", "target", "seed", "model"]
"""Earlier tables have only these."""
_COLUMNS = [*_ORIGIN_COLUMNS, "x", "y", "width", "height", "confidence", "score"]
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
            if next(rows, None) in (_COLUMNS, _ORIGIN_COLUMNS):
                kept = (row for row in rows if row and (out / _as_file(row[0])).is_file())
                self._rows = {row[0]: row + [""] * (len(_COLUMNS) - len(row)) for row in kept}
            elif not overwrite:
                raise ZstganError(
                    f"{self.path} is another table. Choose another `out`, or add `overwrite=True`."
                )

    def has(self, output: Output) -> bool:
        """Whether its row is there, with a score."""
        return bool(self._rows.get(self._name(output.path), [""])[-1])

    def add(self, outputs: Mapping[Output, Measures]) -> None:
        for (source, spec, path), (box, confidence, score) in outputs.items():
            if spec.layout == "mask":
                continue
            name, seed = self._name(path), "" if spec.seed is None else str(spec.seed)
            self._rows[name] = [
                *(name, _inert(source, "./"), _inert(spec.target, "'"), seed, _inert(self._model, "./")),
                *(map(str, box) if box else [""] * 4),
                *("" if value is None else f"{value:.3f}" for value in (confidence, score)),
            ]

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
