"""Writes a model folder that is complete in itself."""

import os
from pathlib import Path

from zstgan import text
from zstgan.errors import ZstganError
from zstgan.export.graphs import load_graphs
from zstgan.export.onnx import to_onnx
from zstgan.hub import pretrained_file
from zstgan.model.folder import MANIFEST_FILE, ModelFolder, publish, store_file
from zstgan.model.locate import ModelName, open_model
from zstgan.reporting import SILENT, Reporter
from zstgan.training.checkpoint import CHECKPOINT_FILE

EXPORTS_FOLDER = Path("exports")


def export(
    model: ModelName = None, out: str | os.PathLike[str] | None = None, *, reporter: Reporter = SILENT
) -> ModelFolder:
    """Exports to `out`, by default `exports/<the model's name>`."""
    source = open_model(model)
    manifest = source.manifest
    folder = EXPORTS_FOLDER / source.path.resolve().name if out is None else Path(out)
    reporter.say(f"Model {source.path}, backend torch, device cpu")
    if (folder / CHECKPOINT_FILE).exists():
        raise ZstganError(f"{folder} is a training run. Export to another --out.")
    if (folder / MANIFEST_FILE).exists() and ModelFolder.open(
        folder
    ).manifest.style_space != manifest.style_space:
        raise ZstganError(f"{folder} holds another model. Export to another --out.")

    copies = {role: (f"{role}.safetensors", source.file(role)) for role in ("weights", "styles")}
    if manifest.descriptions is not None and manifest.descriptions.kind == "captions":
        encoder = manifest.architecture.sentence_encoder
        copies["text/graph"] = ("text/sentence_encoder.onnx", pretrained_file(encoder, text.GRAPH_FILE))
        copies["text/tokenizer"] = ("text/tokenizer.json", pretrained_file(encoder, text.TOKENIZER_FILE))
    files = {role: store_file(folder, name, path.read_bytes()) for role, (name, path) in copies.items()}

    graphs = load_graphs(source)
    for done, graph in enumerate(graphs):
        reporter.progress("Exporting to ONNX", done / len(graphs), detail=graph.name)
        files[f"onnx/{graph.name}"] = store_file(folder, f"onnx/{graph.name}.onnx", to_onnx(graph))
    reporter.progress("Exporting to ONNX", 1)
    return publish(folder, manifest, files)
