"""Writes a self-contained model folder."""

import json
import os
from pathlib import Path
from typing import Literal, get_args

from zstgan import text
from zstgan.errors import ZstganError
from zstgan.export.destination import Destination, claim
from zstgan.export.exporter import HEADINGS, Exporter
from zstgan.export.tensorrt import plan_engines
from zstgan.export.torchscript import require_torchscript
from zstgan.io.hub import pretrained_file
from zstgan.model import vocabulary
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.backends.tensorrt_install import TensorRT

PrecisionChoice = Literal["auto", "fp32", "fp16"]

EXPORTS_FOLDER = Path("exports")


def export(
    model: ModelName = None,
    out: str | os.PathLike[str] | None = None,
    *,
    torchscript: bool = False,
    tensorrt: bool = False,
    precision: PrecisionChoice = "auto",
    max_size: int | None = None,
    reporter: Reporter = SILENT,
) -> ModelFolder:
    """Adds ONNX graphs, and the other formats asked for, to `out`: by default `exports/<the model's name>`.

    The precision `auto` is fp32, and for GPUs fp16 too where that is within 50 dB.
    `max_size` is the longest side that TensorRT engines take, at the scale at which the networks run.
    """
    if precision not in get_args(PrecisionChoice):
        raise ZstganError(f"There is no precision '{precision}'. Choose auto, fp32 or fp16.")
    if torchscript:
        require_torchscript()
    source = open_model(model)
    if source.manifest.architecture.generator is not None:
        if torchscript or precision == "fp16":
            raise ZstganError(
                f"{source.path} stores its custom generator as an fp32 ONNX graph, "
                "which cannot become TorchScript or fp16. Export ONNX or TensorRT in fp32."
            )
        precision = "fp32"
    folder = EXPORTS_FOLDER / source.path.resolve().name if out is None else Path(out)
    reporter.say(f"Model {source.path}, backend torch, device cpu, precision {precision}")
    if tensorrt:
        installed = TensorRT.find()
        engine = plan_engines(installed, source.manifest, max_size)
        reporter.say(
            f"Engines by {engine.runtime} {engine.version}, for {engine.gpu}, "
            f"in batches of up to {engine.max_batch} with sides of up to {engine.max_size}"
        )

    with claim(folder, source, reporter) as destination:
        _copy_files(source, destination)
        exporter = Exporter(source, destination, reporter)
        reporter.say(HEADINGS)
        precisions = exporter.add_onnx(precision)
        for each in precisions if torchscript else ():
            exporter.add_torchscript(each)
        if tensorrt:
            exporter.add_tensorrt(precisions[-1], installed, engine)
        return destination.publish()


def _copy_files(source: ModelFolder, destination: Destination) -> None:
    for role in ("weights", "styles"):
        destination.add(role, f"{role}.safetensors", source.file(role).read_bytes())
    if not destination.has(vocabulary.COLOURS_ROLE):
        colours = json.dumps(vocabulary.colour_names()).encode()
        destination.add(vocabulary.COLOURS_ROLE, "text/colours.json", colours)
    descriptions, encoder = source.manifest.descriptions, source.manifest.architecture.sentence_encoder
    if descriptions is None or descriptions.kind != "captions":
        return
    if source.has(vocabulary.ROLE):
        destination.add(vocabulary.ROLE, vocabulary.FILE_NAME, source.file(vocabulary.ROLE).read_bytes())
    for role, name, hub_name in (
        ("text/graph", "text/sentence_encoder.onnx", text.GRAPH_FILE),
        ("text/tokenizer", "text/tokenizer.json", text.TOKENIZER_FILE),
    ):
        if not destination.has(role):
            file = source.file(role) if source.has(role) else pretrained_file(encoder, hub_name)
            destination.add(role, name, file.read_bytes())
