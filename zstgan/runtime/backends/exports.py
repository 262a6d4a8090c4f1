"""Chooses among an export's graphs, and loads them."""

import shlex
from collections.abc import Callable, Mapping
from functools import partial

from zstgan.errors import ZstganError
from zstgan.io.images import Pixels, to_pixels, to_signal
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Export, Format
from zstgan.runtime.backends.backend import Graph, Inputs, Unavailable
from zstgan.runtime.backends.expected import Deviation, read_cases

Loader = Callable[[bytes], Graph]

_FLAGS: dict[Format, str] = {"onnx": "--onnx", "torchscript": "--torchscript", "tensorrt": "--trt"}


def export_command(model: ModelFolder, format: Format, *flags: str) -> str:
    """The command that adds `format` to an export, or exports a plain model."""
    out = ["--out", str(model.path)] if model.manifest.exports else []
    return shlex.join(["zstgan-cli", "export", "--model", str(model.path), *out, _FLAGS[format], *flags])


def exports_in(model: ModelFolder, format: Format) -> dict[str, Export]:
    found = {name: export for name, export in model.manifest.exports.items() if export.format == format}
    if not found:
        raise Unavailable(
            f"{model.path} has no {format} graphs. Run `{export_command(model, format)}` and use its folder."
        )
    return found


def best_for(device: str, exports: Mapping[str, Export]) -> str:
    """Where both precisions were exported, fp32 is the faster on a CPU and fp16 on a GPU."""
    wanted = "fp32" if device == "cpu" else "fp16"
    return max(exports, key=lambda name: exports[name].precision == wanted)


def load_graph(model: ModelFolder, export_name: str, graph_name: str, load: Loader) -> Graph:
    if graph_name == "redraw" and not model.has(f"{export_name}/redraw"):
        first, second = (
            load_graph(model, export_name, name, load) for name in ("content_encoder", "generator")
        )
        return partial(_redraw_in_two_steps, first, second)
    export, file = model.manifest.exports[export_name], model.file(f"{export_name}/{graph_name}")
    graph = load(file.read_bytes())
    if export.status != "checked":
        deviation = Deviation.measure(graph, read_cases(model.file("expected").read_bytes())[graph_name])
        if not deviation.suits(export.precision):
            raise ZstganError(
                f"{file} does not give the expected output here ({deviation}).\n"
                f"Build it on this machine: {export_command(model, export.format)}"
            )
    return graph


def _redraw_in_two_steps(content_encoder: Graph, generator: Graph, inputs: Inputs) -> Pixels:
    """Stands in for the `redraw` graph, which exports of format 1 lack."""
    source = to_signal(inputs["pixels"])
    content = content_encoder({"picture": source})
    return to_pixels(generator({"content": content, "style": inputs["style"], "source": source}))
