"""Takes a folder for one run: locks it, finds where to resume, and clears what a killed save left."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from zstgan.errors import ZstganError
from zstgan.io.files import SCRATCH_FILES
from zstgan.io.locks import locked_folder
from zstgan.model.folder import MANIFEST_FILE, ModelFolder
from zstgan.training.outputs.checkpoint import Checkpoint, load_checkpoint

_HEX = "[0-9a-f]"


@contextmanager
def claim(folder: Path, identity: dict[str, Any]) -> Iterator[Checkpoint | None]:
    def refuse() -> NoReturn:
        raise ZstganError(f"Another run is training into {folder}. Wait for it, or train into another `out`.")

    with locked_folder(folder, refuse):
        checkpoint = load_checkpoint(folder, identity)
        if checkpoint is None and (folder / MANIFEST_FILE).exists():
            raise ZstganError(f"{folder} holds a model but no run to resume. Train into another `out`.")
        for path in [*folder.glob(SCRATCH_FILES), *folder.glob(f"samples/{SCRATCH_FILES}")]:
            path.unlink(missing_ok=True)
        if checkpoint is not None:
            _delete_unpublished(folder)
        yield checkpoint


def _delete_unpublished(folder: Path) -> None:
    files = ModelFolder.open(folder).manifest.files if (folder / MANIFEST_FILE).exists() else {}
    listed = {stored.path for stored in files.values()}
    for name in (
        "weights-{}.safetensors",
        "styles-{}.safetensors",
        "finder-{}.onnx",
        "visual_encoder-{}.onnx",
    ):
        for path in folder.glob(name.format(_HEX * 8)):
            if path.name not in listed:
                path.unlink()
