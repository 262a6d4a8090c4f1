"""Reads pickles of lists and NumPy arrays without running their code or holding them in memory.

A pickle may call only the stand-ins below, and those send each array's bytes straight to a scratch file.
"""

import math
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import NDArray

from zstgan.data.cache import cached_file, scratch_file, stamp
from zstgan.errors import ZstganError
from zstgan.files import fingerprint

Value = TypeVar("Value", int, str)

_BULKY_BYTES = 2048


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
    with path.open("rb") as file, scratch_file() as spool:
        try:
            loaded = _Unpickler(file, spool).load()
            if not isinstance(loaded, list | tuple | _Array):
                raise ValueError("it should be a list")
            entries = loaded.read() if isinstance(loaded, _Array) else loaded
            yield (entry.read() if isinstance(entry, _Array) else entry for entry in entries)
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


class _Array:
    def __init__(self, spool: BinaryIO) -> None:
        self._spool = spool

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        *_, self._shape, dtype, in_columns, content = state
        self._dtype, self._in_columns = dtype.real, in_columns
        self._start = self._spool.seek(0, 2)
        self._size = self._spool.write(_bytes(content))
        if self._size != math.prod(self._shape) * self._dtype.itemsize:
            raise ValueError("an array's size does not fit its shape")

    def read(self) -> NDArray[Any]:
        self._spool.seek(self._start)
        flat = np.frombuffer(self._spool.read(self._size), self._dtype)
        return flat.reshape(self._shape, order="F" if self._in_columns else "C")


class _ForgetfulMemo(dict[int, object]):
    """An unpickler remembers all it has read, in case that comes again. An array's bytes never do."""

    def __setitem__(self, key: int, value: object) -> None:
        parts = value if isinstance(value, tuple) else (value,)
        bulky = any(isinstance(part, str | bytes | bytearray) and len(part) > _BULKY_BYTES for part in parts)
        super().__setitem__(key, None if bulky else value)


class _Unpickler(pickle._Unpickler):  # The version in Python, whose memo can be replaced.
    def __init__(self, file: BinaryIO, spool: BinaryIO) -> None:
        super().__init__(file, encoding="latin1")  # Which keeps Python 2's byte strings intact.
        self.memo = _ForgetfulMemo()

        def from_buffer(content: bytes, dtype: _Dtype, shape: tuple[int, ...], order: str) -> _Array:
            array = _Array(spool)
            array.__setstate__((shape, dtype, order == "F", content))
            return array

        self._stand_ins = {
            "numpy.dtype": lambda *fields: _Dtype(*fields),
            "numpy.ndarray": None,
            "numpy.core.multiarray._reconstruct": lambda *_: _Array(spool),
            "numpy.core.multiarray.scalar": lambda dtype, raw: np.frombuffer(_bytes(raw), dtype.real)[0],
            "numpy.core.numeric._frombuffer": from_buffer,
            "_codecs.encode": lambda text, _: _bytes(text),
        }

    def find_class(self, module: str, name: str) -> Any:
        wanted = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if wanted not in self._stand_ins:
            raise ValueError(f"it would run {module}.{name}, and only lists and NumPy arrays are accepted")
        return self._stand_ins[wanted]


def _bytes(content: str | bytes) -> bytes:
    return content.encode("latin1") if isinstance(content, str) else content
