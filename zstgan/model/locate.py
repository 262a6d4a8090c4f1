"""Turns what a user calls a model into a model folder."""

import os
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.model.folder import MANIFEST_FILE, ModelFolder

BUILTIN_FOLDER = Path(__file__).parent / "builtin"
DEFAULT_MODEL = "flowers"
RUNS_FOLDER = Path("runs")

ModelName = str | os.PathLike[str] | None


def builtin_names() -> list[str]:
    return sorted(file.parent.name for file in BUILTIN_FOLDER.glob(f"*/{MANIFEST_FILE}"))


def open_model(model: ModelName = None) -> ModelFolder:
    """A folder or a built-in name. With neither, the newest model in ./runs, else `flowers`."""
    if model is None:
        trained = sorted(RUNS_FOLDER.glob(f"*/{MANIFEST_FILE}"), key=lambda file: file.stat().st_mtime_ns)
        return ModelFolder.open(trained[-1].parent if trained else BUILTIN_FOLDER / DEFAULT_MODEL)
    path = Path(model)
    # A folder of photos that happens to be called `flowers` must not hide the built-in model.
    if str(model) in builtin_names() and not (path / MANIFEST_FILE).exists():
        return ModelFolder.open(BUILTIN_FOLDER / path)
    if not path.is_dir():
        raise ZstganError(
            f"There is no model '{model}'. Give a model folder or one of: {', '.join(builtin_names())}."
        )
    return ModelFolder.open(path)
