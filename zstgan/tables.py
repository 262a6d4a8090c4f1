"""Tables of attribute values: a header of names, then one row for each class."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError


@dataclass(frozen=True)
class AttributeTable:
    names: tuple[str, ...]
    rows: dict[str, NDArray[np.float32]]
    """By the class name in the first column."""


def read_attribute_table(path: Path) -> AttributeTable:
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [(number, cells) for number, cells in enumerate(csv.reader(file), 1) if any(cells)]
    if len(lines) < 2 or len(lines[0][1]) < 2:
        raise ZstganError(f"{path} needs a header of attribute names, then a row that starts with a class.")
    names = tuple(name.strip() for name in lines[0][1][1:])
    rows = {}
    for number, (name, *cells) in lines[1:]:
        if len(cells) != len(names):
            raise ZstganError(f"{path}, row {number}: {len(cells)} values for {len(names)} attributes.")
        rows[name.strip()] = np.array([_number(cell, path, number) for cell in cells], dtype=np.float32)
    return AttributeTable(names, rows)


def _number(cell: str, path: Path, row: int) -> float:
    try:
        value = float(cell)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ZstganError(f"{path}, row {row}: '{cell}' is not a number.")
    return value
