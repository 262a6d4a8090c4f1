"""A style vector, and its file, which csrc/style/style_file.h defines."""

import codecs
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from zstgan.errors import ZstganError, explained, first_problem
from zstgan.io.files import replacing
from zstgan.native import core

_JSON: TypeAdapter[Any] = TypeAdapter(Any)


@dataclass(frozen=True, eq=False)
class Style:
    vector: NDArray[np.float32]
    space: str
    """The `style_space` of the model that made it."""
    label: str
    keep: float | None = None
    """Its default for `keep`. With none, the model's."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        refusal = f"{path} is not a style file, as `zstgan-cli style` writes them"
        try:
            core.check_style_file_size(Path(path).stat().st_size)
            record = _JSON.validate_json(Path(path).read_bytes().removeprefix(codecs.BOM_UTF8))
            return cls(*core.read_style_record(record))
        except OSError as error:
            raise ZstganError(f"Cannot read the style {path}: {error.strerror}.") from error
        except ValidationError as error:
            raise ZstganError(f"{refusal}: {first_problem(error)}") from error
        except ValueError as error:
            raise ZstganError(f"{refusal}: {error}") from error

    def save(self, path: str | os.PathLike[str]) -> None:
        # A label may come from a file's name, which is bytes.
        label = self.label.encode(errors="surrogateescape").decode(errors="replace")
        with explained(f"The style '{label}' cannot be saved: "):
            record = core.style_record(self.vector, self.space, label, self.keep)
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(_JSON.dump_json(record) + b"\n")
