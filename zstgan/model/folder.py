"""Reads and writes model folders."""

import hashlib
import json
import os
import re
import shutil
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray
from pydantic import ValidationError

from zstgan.errors import ZstganError, first_problem
from zstgan.io.files import checksum, fingerprint, replacing
from zstgan.model.manifest import FORMAT_VERSION, Manifest, StoredFile

MANIFEST_FILE = "manifest.json"
BUILTIN_FOLDER = Path(__file__).parent / "builtin"


class _OpenFiles:
    """Keeps a model's files open, so they stay readable when a training run saves and deletes them."""

    def __init__(self) -> None:
        self._descriptors: dict[Path, int] = {}

    def hold(self, path: Path) -> None:
        with suppress(OSError):  # It is reported if the file is ever needed.
            self._descriptors[path] = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            weakref.finalize(self, os.close, self._descriptors[path])

    def reach(self, path: Path) -> Path:
        is_gone = path in self._descriptors and not path.exists()
        return Path(f"/proc/self/fd/{self._descriptors[path]}") if is_gone else path

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy cannot share the descriptors."""
        return type(self), ()


@dataclass(frozen=True)
class ModelFolder:
    path: Path
    manifest: Manifest
    _open_files: _OpenFiles = field(default_factory=_OpenFiles, compare=False, repr=False)

    @classmethod
    def hold(cls, path: Path) -> Self:
        """`open`, with files that stay readable as they are now, whatever is published there later."""
        model = cls.open(path)
        for stored in model.manifest.files.values():
            model._open_files.hold(_inside(path, stored))
        return model if cls.open(path) == model else cls.hold(path)

    @classmethod
    def open(cls, path: Path) -> Self:
        file = path / MANIFEST_FILE
        if not file.is_file():
            raise ZstganError(f"{path} is not a model folder: it has no {MANIFEST_FILE}.")
        try:
            fields = json.loads(file.read_bytes())
            version = fields.get("format_version") if isinstance(fields, dict) else None
            if isinstance(version, int) and version > FORMAT_VERSION:
                raise ZstganError(
                    f"{path} has format {version}, but this zstgan reads up to {FORMAT_VERSION}. Upgrade."
                )
            return cls(path, Manifest.model_validate(fields))
        except ValidationError as error:
            raise ZstganError(f"{file} is damaged: {first_problem(error)}") from error
        except ValueError as error:
            raise ZstganError(f"{file} is damaged: {error}") from error

    @property
    def name(self) -> str:
        """The built-in name or the path, as `open_model` takes it."""
        return self.path.name if self.path.parent == BUILTIN_FOLDER else str(self.path)

    def has(self, role: str) -> bool:
        return role in self.manifest.files

    def file(self, role: str) -> Path:
        """The file that plays `role`, checked against its checksum."""
        if not self.has(role):
            raise ZstganError(f"The manifest of {self.path} lists no {role}.")
        stored = self.manifest.files[role]
        path = self._open_files.reach(_inside(self.path, stored))
        if not path.is_file():
            raise ZstganError(f"{path} is missing. Copy the whole model folder again.")
        if checksum(path) != stored.sha256:
            raise ZstganError(f"{path} is damaged or from another model: its checksum is not the manifest's.")
        return path

    def weights(self, *networks: str) -> dict[str, NDArray[np.float32]]:
        """The networks' weights in fp32, keyed `<network>.<name>`."""
        with safetensors.safe_open(self.file("weights"), framework="numpy") as stored:
            names = stored.keys()
            return {
                name: stored.get_tensor(name).astype(np.float32, copy=False)
                for name in names
                if name.partition(".")[0] in networks
            }

    @cached_property
    def class_styles(self) -> dict[str, NDArray[np.float32]]:
        styles = safetensors.numpy.load_file(self.file("styles"))["styles"]
        if styles.shape != (len(self.manifest.classes), self.manifest.architecture.style_size):
            raise ZstganError(f"The stored styles of {self.path} do not match its manifest.")
        return dict(zip(self.manifest.classes, styles, strict=True))


def anonymous(image: str) -> str:
    """The hash that an export lists in place of a held-out image's name."""
    return image if re.fullmatch("#[0-9a-f]+", image) else f"#{fingerprint(image)}"


def store_file(folder: Path, name: str, content: bytes) -> StoredFile:
    """Writes `content` under `name` plus part of its checksum, so that it replaces no file in use."""
    digest = hashlib.sha256(content).hexdigest()
    plain = PurePosixPath(name)
    stored = StoredFile(path=str(plain.with_stem(f"{plain.stem}-{digest[:8]}")), sha256=digest)
    with replacing(folder / stored.path) as scratch:
        scratch.write_bytes(content)
    return stored


def copy_files(model: ModelFolder, folder: Path, roles: Iterable[str]) -> dict[str, StoredFile]:
    """Copies some of a model's files to `folder`, under the names that they have."""
    files = {role: model.manifest.files[role] for role in roles}
    for role, stored in files.items():
        with replacing(_inside(folder, stored)) as scratch:
            shutil.copyfile(model.file(role), scratch)
    return files


def publish(folder: Path, manifest: Manifest, files: Mapping[str, StoredFile]) -> ModelFolder:
    """Switches `folder` to `files` in one step, then deletes those that only the old manifest listed."""
    old = ModelFolder.open(folder).manifest.files if (folder / MANIFEST_FILE).exists() else {}
    manifest = manifest.model_copy(update={"files": dict(files)})
    with replacing(folder / MANIFEST_FILE) as scratch:
        scratch.write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    kept = {stored.path for stored in files.values()}
    for stored in old.values():
        if stored.path not in kept:
            _inside(folder, stored).unlink(missing_ok=True)
    return ModelFolder(folder, manifest)


def _inside(folder: Path, stored: StoredFile) -> Path:
    relative = PurePosixPath(stored.path)
    if relative.is_absolute() or ".." in relative.parts:
        raise ZstganError(f"The manifest of {folder} is damaged: {stored.path} lies outside the folder.")
    return folder / relative
