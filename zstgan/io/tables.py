"""Lists and tables, as editors and spreadsheets save them."""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError, explained
from zstgan.names import Names, plain_name, some_of

CLASS_COLUMNS = ("class", "class name", "classname", "category", "species", "label", "name")
HEADER_WITHIN_ROWS = 30
MAX_TEXT_BYTES = 32 << 20
"""For files that are read whole. Tables of captions are streamed, and have no limit."""

_SEPARATORS = "\t;,"
_ID_COLUMN = re.compile(r"|id|index|idx|unnamed: \d+|(class|species|taxon|category) ?(id|index|idx)")
_SERIAL_COLUMN = re.compile(r"(.* )?(id|#|no|nr|num|number|n°|row|serial|s/?n|code|key)\.?|序号|编号")
_LEAST_COUNTED_ROWS = 8
_TOTAL_ROWS = ("total", "totals", "grand total", "sum")
_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_NUMBER = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?P<separator>[., ])[0-9]{3}(\1[0-9]{3})*(?!\1)[.,][0-9]+")
_WITH_UNIT = re.compile(r"[+-]?[0-9][0-9., ]*[^0-9 ]{1,4}")
_LARGEST = 1e15  # Its square must fit a float32.

Row = tuple[int, list[str]]
"""The row's number as a spreadsheet shows it, and its cells."""


@dataclass(frozen=True)
class AttributeTable:
    names: tuple[str, ...]
    rows: dict[str, NDArray[np.float32]]
    """By class name."""
    ignored: tuple[str, ...] = ()
    """Columns that hold notes or row numbers."""

    def in_order(self, names: Sequence[str]) -> "AttributeTable":
        order = attribute_order(self.names, names)
        return AttributeTable(
            tuple(names), {name: row[order] for name, row in self.rows.items()}, self.ignored
        )


def attribute_order(given: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where each wanted attribute lies among those given."""
    known = Names(wanted)
    positions: dict[str, int] = {}
    for position, typed in enumerate(given):
        if (name := known.find(typed)) is None:
            raise ZstganError(
                f"The attribute '{typed}' is unknown to the model. "
                f"The nearest are {some_of(known.nearest(typed))}."
            )
        if positions.setdefault(name, position) != position:
            raise ZstganError(f"The attribute '{name}' is given twice.")
    if missing := [name for name in wanted if name not in positions]:
        raise ZstganError(f"The attribute {some_of(missing, 1)} is missing.")
    return [positions[name] for name in wanted]


def stream_lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            for line in file:
                if "\0" in line:
                    raise UnicodeError
                yield line.rstrip(" \n")
    except UnicodeError as error:
        raise ZstganError(f"{path} is not UTF-8 text. Save it as UTF-8, or as 'CSV UTF-8'.") from error


def read_lines(path: Path) -> list[str]:
    """The lines that are not blank."""
    _check_size(path)
    return [text for line in stream_lines(path) if (text := line.strip())]


def find_separator(path: Path, columns: Sequence[str]) -> str:
    """The separator that reveals one of `columns`, or else that gives most of the first rows one width."""
    lines = [f"{line[:100_000]}\n" for line in islice(stream_lines(path), HEADER_WITHIN_ROWS)]

    def fit(separator: str) -> tuple[bool, int]:
        try:
            rows = [cells for cells in csv.reader(lines, delimiter=separator) if len(cells) > 1]
        except csv.Error:
            return False, 0
        has_header = any(find_column(cells, columns) is not None for cells in rows)
        return has_header, max(Counter(map(len, rows)).values(), default=0)

    return max(_SEPARATORS, key=fit)


def read_rows(path: Path, separator: str) -> Iterator[Row]:
    """The rows that are not empty, without the empty cells at their ends."""
    lines = (f"{line}\n" for line in stream_lines(path))
    number = 0
    try:
        for number, row in enumerate(
            csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
        ):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield number, cells
    except csv.Error as error:
        raise ZstganError(
            f"{path}, row {number + 1}: a quotation mark is out of place, or a cell is too long ({error})."
        ) from error


def read_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON Lines file, each with the number of its line."""
    for number, line in enumerate(stream_lines(path), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "it is nested too deeply or too long")
            raise ZstganError(f"{path}, line {number} is not one JSON object: {cause}.") from error
        if not isinstance(record, dict):
            raise ZstganError(f"{path}, line {number}: each line must be one object, in braces.")
        yield number, record


def is_numbering(name: str, cells: Sequence[str]) -> bool:
    """Whether a column only tells the rows apart: by its name, or because it counts them."""
    if _ID_COLUMN.fullmatch(plain_name(name)):
        return True
    if not all(cell.removesuffix(".0").isdecimal() for cell in cells if cell):
        return False
    numbers = [float(cell) for cell in cells if cell]
    if len(numbers) >= _LEAST_COUNTED_ROWS and numbers[0] <= 1 and (np.diff(numbers) == 1).all():
        return True
    words = plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return _SERIAL_COLUMN.fullmatch(words) is not None and len(set(numbers)) == len(numbers)


def find_column(header: Iterable[str], names: Sequence[str]) -> int | None:
    """The column with the earliest of `names`."""
    plain = [plain_name(cell) for cell in header]
    return next((plain.index(name) for name in names if name in plain), None)


def read_attribute_table(path: Path, names: Sequence[str] | None = None) -> AttributeTable:
    """A header of attribute names, then a row for each class.

    With a model's attribute `names`, the values come in that order and the class column may be left out.
    """
    _check_size(path)
    separator = find_separator(path, CLASS_COLUMNS)
    header, rows = _header_and_body(path, list(read_rows(path, separator)))
    known = Names(names or ())
    labels = ["" if known.find(cell) else cell for cell in header]
    class_column = find_column(labels, CLASS_COLUMNS)
    if class_column is None and not known.find(header[0]):
        class_column = int(_numbers_then_names(header, rows))
    if class_column is not None and plain_name(rows[-1][1][class_column] or rows[-1][1][0]) in _TOTAL_ROWS:
        rows = rows[:-1]

    columns, ignored = [], []
    for column, name in enumerate(header):
        if column == class_column:
            continue
        holds_numbers = any(
            _as_number(cells[column]) or _WITH_UNIT.fullmatch(cells[column]) for _, cells in rows
        )
        if known.find(name) or (holds_numbers and not is_numbering(name, [row[column] for _, row in rows])):
            columns.append(column)
        elif any(cells[column] for _, cells in rows):
            ignored.append(name or f"column {column + 1}")
    attributes = tuple(header[column] for column in columns)
    if not attributes:
        raise ZstganError(f"{path} has no column of numbers. Write 1 and 0 for yes and no.")
    if twice := [name for name, count in Counter(attributes).items() if count > 1]:
        raise ZstganError(f"{path}: the header has {some_of(twice)} twice.")

    values = _read_numbers(
        path, attributes, [(n, [cells[c] for c in columns]) for n, cells in rows], separator
    )
    by_class: dict[str, NDArray[np.float32]] = {}
    for index, (number, cells) in enumerate(rows):
        if class_column is not None:
            name = cells[class_column]
        else:
            name = path.stem if len(rows) == 1 else f"{path.stem} {index + 1}"
        if not name:
            raise ZstganError(f"{path}, row {number}: the class name is missing.")
        if not np.array_equal(by_class.setdefault(name, values[index]), values[index]):
            raise ZstganError(f"{path}, row {number}: '{name}' already has a row, with other values.")
    table = AttributeTable(attributes, by_class, tuple(ignored))
    with explained(f"{path}: "):
        return table if names is None else table.in_order(names)


def _numbers_then_names(header: list[str], rows: list[Row]) -> bool:
    """Whether the first column counts the rows and the second names them."""
    counts = [cells[0] for _, cells in rows]
    names = {cells[1] for _, cells in rows if len(cells) > 1 and cells[1] and not _as_number(cells[1])}
    return (
        plain_name(header[0]) not in ("id", "class id")  # Folders are often named after those.
        and all(map(str.isdecimal, counts))
        and is_numbering(header[0], counts)
        and len(names) == len(rows)
    )


def _header_and_body(path: Path, rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Titles and export details above the header are narrower than the table, or lack a class column."""
    top = [cells for _, cells in rows[:HEADER_WITHIN_ROWS]]
    widths = Counter(map(len, reversed(top)))
    width = max(widths, key=widths.__getitem__, default=0)
    named = [index for index, cells in enumerate(top) if find_column(cells, CLASS_COLUMNS) is not None]
    wide = [index for index, cells in enumerate(top) if len(cells) >= width]
    worded = [index for index in wide if not any(map(_as_number, top[index]))]
    candidates = [
        *(index for index in named if index in wide),
        *(index for index in worded if all(top[index][1:])),
        *worded,
        *named,
    ]
    if not candidates or (start := candidates[0]) + 1 == len(rows):
        raise ZstganError(f"{path} needs a header such as 'class,red,striped', then a row for each class.")
    header, body = top[start], rows[start + 1 :]
    for number, cells in body:
        if len(cells) > len(header):
            raise ZstganError(f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}.")
        cells += [""] * (len(header) - len(cells))
    return header, body


def _read_numbers(path: Path, names: Sequence[str], rows: list[Row], separator: str) -> NDArray[np.float32]:
    """Takes a point or a comma as the decimal mark, unless it may be there to group thousands."""
    values = np.empty((len(rows), len(names)), np.float32)
    first_with: dict[str, str] = {}
    surely_decimal = {"," if separator == ";" else "."}
    for index, (number, cells) in enumerate(rows):
        for column, cell in enumerate(cells):
            text = _as_number(cell)
            if text is None or abs(value := float(text.replace(",", "."))) > _LARGEST:
                problem = f"'{cell}' is {'too large' if text else 'not a number'}" if cell else "it is empty"
                raise ZstganError(f"{path}, row {number}, column '{names[column]}': {problem}.")
            values[index, column] = value
            if mark := "," if "," in text else "." if "." in text else "":
                first_with.setdefault(mark, f"row {number}: '{cell}'")
                if not _THOUSANDS.fullmatch(text):
                    surely_decimal.add(mark)
    if len(first_with) == 2:
        raise ZstganError(
            f"{path} mixes points ({first_with['.']}) with commas ({first_with[',']}). "
            "Use one decimal mark, and no thousands separators."
        )
    for mark in first_with.keys() - surely_decimal:
        raise ZstganError(
            f"{path}, {first_with[mark]} may be a fraction or thousands. "
            "Remove the separator, or write a fourth decimal."
        )
    return values


def _as_number(cell: str) -> str | None:
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").lower()
    if grouped := _GROUPED.fullmatch(text):  # With a decimal mark after them, thousands are beyond doubt.
        return text.replace(grouped["separator"], "")
    return text if _NUMBER.fullmatch(text) else _TRUTHS.get(text)


def _check_size(path: Path) -> None:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ZstganError(f"{path} is larger than the limit of {MAX_TEXT_BYTES >> 20} MB.")
