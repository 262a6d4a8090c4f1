"""Checks for optional dependencies, and names the command that installs them."""

from importlib.util import find_spec
from typing import Literal

from zstgan.errors import ZstganError

Extra = Literal["train", "video", "ui", "heic", "sam"]

_MODULES: dict[Extra, tuple[str, ...]] = {
    "train": ("torch", "timm", "onnx", "scipy", "sklearn", "tensorboard", "jinja2"),
    "video": ("av",),
    "heic": ("pillow_heif",),
    "sam": ("transformers",),
    "ui": ("starlette", "uvicorn", "cachetools", "contourpy", "sklearn"),
}


def install_line(extra: str) -> str:
    return f'In zstgan\'s source folder, run: pip install ".[{extra}]"'


def missing_extra(extra: Extra, purpose: str, *, only: str | None = None) -> str | None:
    """A message if the extra is missing, or else None. A `purpose` may need `only` one of its modules."""
    if all(map(find_spec, [only] if only else _MODULES[extra])):
        return None
    return f"{purpose} needs the extra [{extra}]. {install_line(extra)}"


def require_extra(extra: Extra, purpose: str, *, only: str | None = None) -> None:
    if message := missing_extra(extra, purpose, only=only):
        raise ZstganError(message)
