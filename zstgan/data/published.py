"""The small files that published data sets come with: MATLAB files, numbered lists and attribute matrices."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.extras import require_extra
from zstgan.io.tables import AttributeTable, read_lines

XLSA_FILE = "att_splits.mat"
MATRIX_FILE = "class_attribute_labels_continuous.txt"


def find_file(folders: Iterable[Path], *names: str) -> Path | None:
    return next((folder / name for folder in folders for name in names if (folder / name).is_file()), None)


def read_mat(path: Path, *names: str) -> NDArray[Any]:
    """The first of the variables `names` that the file has."""
    require_extra("train", f"Reading {path}", only="scipy")
    import scipy.io

    try:
        variables = scipy.io.loadmat(path, variable_names=names)
    except Exception as error:  # SciPy raises whatever a damaged file happens to cause.
        raise ZstganError(f"{path} is damaged, or not a MATLAB file of version 7.2 or lower.") from error
    for name in names:
        if name in variables:
            return np.asarray(variables[name])
    raise ZstganError(f"{path} has no variable '{names[-1]}'.")


def read_numbered(path: Path) -> dict[int, str]:
    """Lines such as `17 some text`."""
    if not path.is_file():
        raise ZstganError(f"{path} is missing. Unpack the whole download.")
    entries = {}
    for line in read_lines(path):
        number, *text = line.split(maxsplit=1)
        if not (number.isdecimal() and text):
            raise ZstganError(f"{path}: the line '{line[:60]}' should be a number, then a value.")
        entries[int(number)] = text[0]
    return entries


def read_floats(text: str, count: int, place: str) -> list[float]:
    try:
        values = [float(word) for word in text.split()]
    except ValueError as error:
        raise ZstganError(f"{place}: {error}.") from error
    if len(values) != count or not np.isfinite(values).all():
        raise ZstganError(f"{place} should hold {count} finite numbers.")
    return values


def read_xlsa_attributes(path: Path, names_file: Path | None) -> AttributeTable:
    """Reads the attributes of Xian et al. `original_att` is on the scale that people type; `att` is not."""
    values = read_mat(path, "original_att", "att").T
    classes = [str(np.squeeze(name)).strip() for name in read_mat(path, "allclasses_names").ravel()]
    if values.dtype.kind not in "fiu" or len(values) != len(classes) or not np.isfinite(values).all():
        raise ZstganError(
            f"{path} should hold a column of finite numbers for each of {len(classes)} classes."
        )
    return _table(classes, values, names_file)


def read_attribute_matrix(path: Path, classes_file: Path, names_file: Path | None) -> AttributeTable:
    """CUB's: a line of numbers for each line of `classes_file`."""
    classes, lines = [name for _, name in sorted(read_numbered(classes_file).items())], read_lines(path)
    if not lines or len(lines) != len(classes):
        raise ZstganError(f"{path} has {len(lines)} rows for the {len(classes)} classes of {classes_file}.")
    count = len(lines[0].split())
    values = [read_floats(line, count, f"{path}, row {row}") for row, line in enumerate(lines, 1)]
    return _table(classes, np.array(values), names_file)


def _table(classes: Sequence[str], values: NDArray[Any], names_file: Path | None) -> AttributeTable:
    count = values.shape[1]
    names = [f"attribute {number + 1}" for number in range(count)]
    if names_file is not None:
        names = [name for _, name in sorted(read_numbered(names_file).items())]
        if len(names) != count:
            raise ZstganError(f"{names_file} names {len(names)} attributes, but each class has {count}.")
    return AttributeTable(tuple(names), dict(zip(classes, values.astype(np.float32), strict=True)))
