"""The folder that an export adds to."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

from zstgan.errors import ZstganError
from zstgan.io.files import fingerprint
from zstgan.io.locks import locked_folder
from zstgan.model.folder import MANIFEST_FILE, ModelFolder, anonymous, publish, store_file
from zstgan.model.manifest import FORMAT_VERSION, Export, Precision
from zstgan.reporting import Reporter
from zstgan.training.outputs.claim import CHECKPOINT_FILE

_SUFFIXES = {"onnx": "onnx", "torchscript": "pt", "tensorrt": "engine"}


def export_name(export: Export) -> str:
    """A later export of the same name replaces an earlier one."""
    machine = "" if export.engine is None else f"-{fingerprint(export.engine.machine)[:6]}"
    return f"{export.format}-{export.precision}{machine}"


class Destination:
    """Collects an export's files in memory. The folder does not change until `publish`."""

    def __init__(self, folder: Path, source: ModelFolder, reporter: Reporter) -> None:
        self._folder, self._manifest = folder, source.manifest
        self._added: dict[str, tuple[str, bytes]] = {}
        self._kept: dict[str, Path] = {}
        self._exports: dict[str, Export] = {}
        self._earlier = ModelFolder.open(folder) if (folder / MANIFEST_FILE).exists() else None
        if self._earlier is not None:
            self._keep_what_fits(self._earlier, reporter)

    def _keep_what_fits(self, earlier: ModelFolder, reporter: Reporter) -> None:
        old, new = earlier.manifest, self._manifest
        same_weights = old.files.get("weights") == new.files.get("weights")
        if old.style_space != new.style_space or not (same_weights or old.exports):
            raise ZstganError(f"{earlier.path} holds another model. Export to another `out`.")
        if not same_weights:
            reporter.say(f"The model has trained further, so these go: {', '.join(old.exports)}.")
            return
        damaged = set()
        for role in old.files:
            try:
                self._kept[role] = earlier.file(role)
            except ZstganError:
                damaged.add(role.partition("/")[0])
        self._exports = {name: export for name, export in old.exports.items() if name not in damaged}
        if dropped := damaged & set(old.exports):
            reporter.say(f"These are damaged, and go unless they are exported again: {', '.join(dropped)}.")
            self._kept = {
                role: path for role, path in self._kept.items() if role.split("/")[0] not in dropped
            }

    @property
    def precisions(self) -> set[Precision]:
        """The precisions of the ONNX graphs that it holds."""
        return {export.precision for export in self._exports.values() if export.format == "onnx"}

    def has(self, role: str) -> bool:
        return role in self._added or role in self._kept

    def read(self, role: str) -> bytes:
        return self._added[role][1] if role in self._added else self._kept[role].read_bytes()

    def add(self, role: str, file_name: str, content: bytes) -> None:
        self._added[role] = file_name, content

    def add_export(self, export: Export, graphs: Mapping[str, bytes], in_fp32: Collection[str]) -> None:
        """The graphs `in_fp32` share their files with the fp32 export."""
        name = export_name(export)
        self._exports[name] = export
        for graph, content in graphs.items():
            precision = "fp32" if graph in in_fp32 else export.precision
            file_name = f"{export.format}/{graph}-{precision}.{_SUFFIXES[export.format]}"
            self.add(f"{name}/{graph}", file_name, content)

    def publish(self) -> ModelFolder:
        files = (
            {} if self._earlier is None else {role: self._earlier.manifest.files[role] for role in self._kept}
        )
        for role, (file_name, content) in self._added.items():
            files[role] = store_file(self._folder, file_name, content)
        split = self._manifest.split
        changes = {
            "format_version": FORMAT_VERSION,
            "split": split.model_copy(update={"held_out": tuple(sorted(map(anonymous, split.held_out)))}),
            "exports": self._exports,
        }
        return publish(self._folder, self._manifest.model_copy(update=changes), files)


@contextmanager
def claim(folder: Path, source: ModelFolder, reporter: Reporter) -> Iterator[Destination]:
    if (folder / CHECKPOINT_FILE).exists():
        raise ZstganError(f"{folder} is a training run. Export to another `out`.")

    def refuse() -> NoReturn:
        raise ZstganError(f"Another command is writing to {folder}. Wait, or use another `out`.")

    with locked_folder(folder, refuse):
        yield Destination(folder, source, reporter)
