"""Reads pickles of lists and NumPy arrays without running their code or holding them in memory.

A pickle may call only the stand-ins below, and an array's bytes stay in the file until its turn.
"""

import io
import math
import pickle
import pickletools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from zstgan.data.cache import cached_file, stamp
from zstgan.errors import ZstganError
from zstgan.io.files import fingerprint

Value = TypeVar("Value", int, str)

_BULKY_BYTES = 2048
_STRINGS = {
    "STRING",
    "BINSTRING",
    "BINBYTES",
    "BINBYTES8",
    "BYTEARRAY8",
    "UNICODE",
    "BINUNICODE",
    "BINUNICODE8",
}


def read_pickled_list(path: Path, kind: type[Value]) -> list[Value]:
    with _entries(path) as entries:
        values = [entry.item() if isinstance(entry, np.generic | np.ndarray) else entry for entry in entries]
        values = [value.decode() if isinstance(value, bytes) else value for value in values]
        if not all(isinstance(value, str if kind is str else int | float) for value in values):
            raise ValueError(f"it should be a list of {'names' if kind is str else 'numbers'}")
        return [kind(value) for value in values]


def read_pickled_arrays(path: Path) -> NDArray[Any]:
    """A list of arrays of one shape, as one memory-mapped array."""

    def write(file: BinaryIO) -> None:
        with _entries(path) as entries:
            first = np.asarray(next(entries, None))
            if first.dtype.kind not in "fiu":
                raise ValueError("it should be a list of arrays of numbers")
            # NumPy pads the header so that the first dimension can be rewritten in place.
            header = {"descr": first.dtype.str, "fortran_order": False}
            np.lib.format.write_array_header_1_0(file, header | {"shape": (1, *first.shape)})
            file.write(first.tobytes())
            count = 1
            for array in map(np.asarray, entries):
                count += 1
                if (array.shape, array.dtype) != (first.shape, first.dtype):
                    raise ValueError(
                        f"entry {count} is {array.dtype} {array.shape}, the first {first.dtype} {first.shape}"
                    )
                file.write(array.tobytes())
            file.seek(0)
            np.lib.format.write_array_header_1_0(file, header | {"shape": (count, *first.shape)})

    arrays: NDArray[Any] = np.load(cached_file("pickles", f"{fingerprint(stamp(path))}.npy", write), "r")
    return arrays


@contextmanager
def _entries(path: Path) -> Iterator[Iterator[Any]]:
    with path.open("rb") as file:
        try:
            loaded = _Unpickler(file).load()
            if not isinstance(loaded, list | tuple | _Array):
                raise ValueError("it should be a list")
            yield map(_read, _read(loaded))
        except OSError:
            raise
        except Exception as error:  # A damaged pickle can cause any of them.
            worded = isinstance(error, ValueError | pickle.UnpicklingError)
            cause = str(error)[:200] if worded else "it is damaged or cut short"
            raise ZstganError(f"Cannot read {path}: {cause.rstrip('.')}.") from error


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.real = np.dtype(str(code))
        if self.real.kind not in "biufSU":
            raise ValueError(f"it holds an array of {self.real}, not of numbers or names")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.real = self.real.newbyteorder(state[1])


class _Unread:
    """A bulky string, which stays in the file until it is wanted."""

    def __init__(self, file: BinaryIO, start: int) -> None:
        self._file, self._start = file, start

    def read(self) -> Any:
        self._file.seek(self._start)
        return _next_operation(self._file)[1]


class _Array:
    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, self._shape, dtype, self._in_columns, self._content = state
        self._dtype = dtype.real

    def read(self) -> NDArray[Any]:
        content = _bytes(self._content)
        if len(content) != math.prod(self._shape) * self._dtype.itemsize:
            raise ValueError("an array's size does not fit its shape")
        return np.frombuffer(content, self._dtype).reshape(
            self._shape, order="F" if self._in_columns else "C"
        )


def _from_buffer(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> _Array:
    array = _Array()
    array.__setstate__((shape, dtype, order == "F", content))
    return array


class _Unpickler(pickle.Unpickler):
    """An unpickler remembers all that it reads. So it is given a copy with the bulky strings left out."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        super().__init__(_outline(file), encoding="latin1")  # Which keeps Python 2's byte strings intact.
        self._stand_ins = {
            "numpy.dtype": lambda *fields: _Dtype(*fields),
            "numpy.ndarray": None,
            "numpy.core.multiarray._reconstruct": lambda *_: _Array(),
            "numpy.core.multiarray.scalar": lambda dtype, raw: np.frombuffer(_bytes(raw), dtype.real)[0],
            "numpy.core.numeric._frombuffer": lambda *fields: _from_buffer(*fields),
            "_codecs.encode": lambda text, _: text if isinstance(text, _Unread) else _bytes(text),
        }

    def persistent_load(self, start: str) -> _Unread:
        return _Unread(self._file, int(start))

    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if wanted not in self._stand_ins:
            raise ValueError(f"it would run {module}.{name}, and only lists and NumPy arrays are accepted")
        return self._stand_ins[wanted]


def _outline(file: BinaryIO) -> io.BytesIO:
    """The pickle, with each bulky string's place in the file as a persistent ID."""
    outline, name = io.BytesIO(), ""
    while name != "STOP":
        start = file.tell()
        name, argument = _next_operation(file)
        size = file.tell() - start
        if name.endswith("PUT") and argument > start:  # The unpickler would make a table that long.
            raise EOFError
        if name in _STRINGS and size > _BULKY_BYTES:
            outline.write(b"%b%d\n" % (pickle.PERSID, start))
        elif name != "FRAME":  # Its length would no longer hold.
            file.seek(start)
            outline.write(file.read(size))
    outline.seek(0)
    return outline


def _next_operation(file: BinaryIO) -> tuple[str, Any]:
    start = file.tell()
    try:
        if file.read(1) == pickle.STRING:  # One literal. pickletools would take Python 2's bytes for ASCII.
            return "STRING", pickle.loads(pickle.STRING + file.readline() + pickle.STOP, encoding="latin1")
        file.seek(start)
        operation, argument, _ = next(pickletools.genops(file))
    except (ValueError, pickle.UnpicklingError) as error:  # Their words are about opcodes.
        raise EOFError from error
    return operation.name, argument


def _read(entry: Any) -> Any:
    return entry.read() if isinstance(entry, _Array | _Unread) else entry


def _bytes(content: str | bytes | _Unread) -> bytes:
    found: str | bytes = _read(content)
    return found.encode("latin1") if isinstance(found, str) else found
