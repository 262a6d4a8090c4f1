"""A target look, and the small file in which Python and C++ keep one."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from zstgan.errors import ZstganError, first_problem
from zstgan.io.files import replacing

MOST_FILE_BYTES = 1 << 20
_LARGEST = 1e15  # Its square must fit a float32.


class _StyleFile(BaseModel):
    format_version: Literal[1]
    style_space: str
    label: str
    vector: list[Annotated[float, Field(gt=-_LARGEST, lt=_LARGEST)]] = Field(min_length=1)


@dataclass(frozen=True, eq=False)
class Style:
    vector: NDArray[np.float32]
    space: str
    """The `style_space` of the model that made it."""
    label: str

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        refusal = f"{path} is not a style file, as `zstgan-cli style` writes them"
        try:
            if Path(path).stat().st_size > MOST_FILE_BYTES:
                raise ZstganError(f"{refusal}: it is larger than 1 MB.")
            stored = _StyleFile.model_validate_json(Path(path).read_text("utf-8-sig", errors="replace"))
        except OSError as error:
            raise ZstganError(f"Cannot read the style {path}: {error.strerror}.") from error
        except ValidationError as error:
            raise ZstganError(f"{refusal}: {first_problem(error)}") from error
        return cls(np.array(stored.vector, dtype=np.float32), stored.style_space, stored.label)

    def save(self, path: str | os.PathLike[str]) -> None:
        label = self.label.encode(errors="surrogateescape").decode(
            errors="replace"
        )  # A file's name is bytes.
        stored = _StyleFile(
            format_version=1, style_space=self.space, label=label, vector=self.vector.tolist()
        )
        with replacing(Path(path)) as scratch:
            scratch.write_text(stored.model_dump_json() + "\n", encoding="utf-8")
