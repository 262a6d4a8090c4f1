"""Writes a model folder that is complete in itself."""

import os
from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path
from typing import get_args

from zstgan import text
from zstgan.errors import ZstganError
from zstgan.export.destination import Destination, claim, export_name
from zstgan.export.networks import load_networks
from zstgan.export.onnx import to_onnx
from zstgan.export.tensorrt import plan_engines, to_tensorrt
from zstgan.export.torchscript import to_torchscript
from zstgan.export.verification import HEADINGS, verify
from zstgan.io.hub import pretrained_file
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.model.manifest import Export, Precision
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.backends.expected import read_cases, write_cases
from zstgan.runtime.backends.graphs import Loader
from zstgan.runtime.backends.onnx import OnnxGraph
from zstgan.runtime.backends.tensorrt import TensorRTGraph
from zstgan.runtime.backends.tensorrt_install import TensorRT
from zstgan.runtime.backends.torchscript import TorchScriptGraph

EXPORTS_FOLDER = Path("exports")


def export(
    model: ModelName = None,
    out: str | os.PathLike[str] | None = None,
    *,
    torchscript: bool = False,
    tensorrt: bool = False,
    precision: Precision = "fp32",
    max_size: int | None = None,
    reporter: Reporter = SILENT,
) -> ModelFolder:
    """Adds ONNX graphs, and the other formats asked for, to `out`: by default `exports/<the model's name>`.

    `max_size` is the longest side that TensorRT engines take, at the scale at which the networks run.
    """
    if precision not in get_args(Precision):
        raise ZstganError(f"There is no precision '{precision}'. Choose fp32 or fp16.")
    source = open_model(model)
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
        # Engines for a folder that has its ONNX need no networks, and so no backbone from the hub.
        networks = cache(partial(load_networks, source))
        _copy_files(source, destination)
        if not destination.has("expected"):
            cases = {name: network.cases() for name, network in networks().items()}
            destination.add("expected", "expected.safetensors", write_cases(cases))
        cases = read_cases(destination.read("expected"))

        def add(export: Export, convert: Callable[[str], bytes], load: Loader | None) -> None:
            graphs = _convert_each(cases, convert, f"Exporting to {export.format}", reporter)
            destination.add_export(verify(export, graphs, load, cases, reporter), graphs)

        onnx = Export(format="onnx", precision=precision)

        def onnx_graph(name: str) -> bytes:
            role = f"{export_name(onnx)}/{name}"
            return (
                destination.read(role) if destination.has(role) else to_onnx(networks()[name].at(precision))
            )

        reporter.say(HEADINGS)
        add(onnx, onnx_graph, OnnxGraph)
        if torchscript:
            add(
                Export(format="torchscript", precision=precision),
                lambda name: to_torchscript(networks()[name].at(precision)),
                TorchScriptGraph,
            )
        if tensorrt:
            add(
                Export(format="tensorrt", precision=precision, engine=engine),
                lambda name: to_tensorrt(onnx_graph(name), installed, engine, source.manifest),
                partial(TensorRTGraph, tensorrt=installed, limits=engine) if installed.can_run else None,
            )
        return destination.publish()


def _copy_files(source: ModelFolder, destination: Destination) -> None:
    for role in ("weights", "styles"):
        destination.add(role, f"{role}.safetensors", source.file(role).read_bytes())
    descriptions, encoder = source.manifest.descriptions, source.manifest.architecture.sentence_encoder
    if descriptions is None or descriptions.kind != "captions":
        return
    for role, name, hub_name in (
        ("text/graph", "text/sentence_encoder.onnx", text.GRAPH_FILE),
        ("text/tokenizer", "text/tokenizer.json", text.TOKENIZER_FILE),
    ):
        if not destination.has(role):
            file = source.file(role) if source.has(role) else pretrained_file(encoder, hub_name)
            destination.add(role, name, file.read_bytes())


def _convert_each(
    names: Collection[str], convert: Callable[[str], bytes], task: str, reporter: Reporter
) -> dict[str, bytes]:
    graphs = {}
    for done, name in enumerate(names):
        reporter.progress(task, done / len(names), detail=name)
        graphs[name] = convert(name)
    reporter.progress(task, 1)
    return graphs
