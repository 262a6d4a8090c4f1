"""Finds a model by its path or built-in name, or chooses the default."""

import json
import os
from functools import cache
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.model.folder import BUILTIN_FOLDER, MANIFEST_FILE, ModelFolder
from zstgan.model.vocabulary import Vocabulary, is_noun, part_names
from zstgan.native import core

DEFAULT_MODEL = "flowers"
RUNS_FOLDER = Path("runs")

ModelName = str | os.PathLike[str] | None


def builtin_names() -> list[str]:
    return sorted(file.parent.name for file in BUILTIN_FOLDER.glob(f"*/{MANIFEST_FILE}"))


@cache
def builtin_models() -> tuple[ModelFolder, ...]:
    return tuple(ModelFolder.open(BUILTIN_FOLDER / name) for name in builtin_names())


def builtin_with(style_space: str) -> str | None:
    """The name of the built-in model whose styles lie in that space."""
    return next((model.name for model in builtin_models() if model.manifest.style_space == style_space), None)


def builtin_for_words(text: str) -> str | None:
    """The name of the one built-in model with named parts whose class, subject or part `text` names."""
    words, fitting = set(map(core.stem, core.split_words(text))), []
    for model in builtin_models():
        if (parts := part_names(model)) and (vocabulary := Vocabulary.of(model)):
            own = {vocabulary.subject, *parts}
            own |= {core.split_words(name)[-1] for name in model.manifest.classes}
            fitting += [model.name] if words & set(map(core.stem, filter(is_noun, own))) else []
    return fitting[0] if len(fitting) == 1 else None


def newest_run() -> Path | None:
    runs = filter(_is_ours, RUNS_FOLDER.glob(f"*/{MANIFEST_FILE}"))
    newest = max(runs, key=lambda file: file.stat().st_mtime_ns, default=None)
    return newest.parent if newest else None


def open_model(model: ModelName = None, style_space: str | None = None) -> ModelFolder:
    """A folder or a built-in name. With neither, the newest model in ./runs, else `flowers`.

    A built-in model that has `style_space` comes before a default that has another.
    """
    if model is None:
        default = ModelFolder.hold(newest_run() or BUILTIN_FOLDER / DEFAULT_MODEL)
        if (
            style_space
            and style_space != default.manifest.style_space
            and (name := builtin_with(style_space))
        ):
            return ModelFolder.hold(BUILTIN_FOLDER / name)
        return default
    path = Path(model)
    # A folder of photos that happens to be called `flowers` must not hide the built-in model.
    if str(model) in builtin_names() and not (path / MANIFEST_FILE).exists():
        return ModelFolder.hold(BUILTIN_FOLDER / path)
    if not path.is_dir():
        raise ZstganError(
            f"There is no model '{model}'. Give a model folder or one of: {', '.join(builtin_names())}."
        )
    return ModelFolder.hold(path)


def _is_ours(manifest: Path) -> bool:
    """Other tools keep manifests under ./runs too."""
    try:
        fields = json.loads(manifest.read_bytes())
    except (OSError, ValueError):
        return False
    return isinstance(fields, dict) and "style_space" in fields
