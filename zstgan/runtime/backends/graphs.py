"""What the backends that run an export's graphs have in common."""

import shlex
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from zstgan.errors import ZstganError
from zstgan.io.images import Pixels, to_pixels, to_signal
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Export, Format, Precision
from zstgan.runtime.backends.expected import Deviation, Graph, read_cases
from zstgan.runtime.backends.protocols import Floats, Inputs, Look, Squares, Unavailable

Loader = Callable[[bytes], Graph]

GPU_GRAPHS = ("redraw", "finder")
"""Those that run for every photo."""

_FLAGS: dict[Format, str] = {"onnx": "--onnx", "torchscript": "--torchscript", "tensorrt": "--trt"}


def export_command(model: ModelFolder, format: Format, *flags: str) -> str:
    """The command that adds `format` to an export, or exports a model that is none."""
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


def as_look(segmenter: Graph) -> Look:
    return lambda pixels: segmenter({"pixels": pixels})


class GraphBackend:
    """A backend that is two graphs: the redrawer, and the segmenter, which is loaded when it is wanted."""

    def __init__(self, name: str, device: str, precision: Precision, load: Callable[[str], Graph]) -> None:
        self.name, self.device, self.precision = name, device, precision
        self._load, self._redraw = load, load("redraw")

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        return self._in_each(styles, {"pixels": pixels})

    def redraw_subjects(self, squares: Squares, styles: Floats, keep: float) -> Pixels:
        pixels, masks, parts = squares
        keeps = np.full((len(pixels), 1), keep, np.float32)
        return self._in_each(
            styles, {"pixels": pixels, "mask": masks[:, None], "parts": parts, "keep": keeps}
        )

    def open_segmenter(self) -> Look:
        return as_look(self._load("finder"))

    def _in_each(self, styles: Floats, inputs: Inputs) -> Pixels:
        count = len(inputs["pixels"])
        results = [self._redraw({**inputs, "style": np.tile(style, (count, 1))}) for style in styles]
        return results[0][None] if len(results) == 1 else np.stack(results)


def open_export(model: ModelFolder, export_name: str, device: str, load: Loader) -> GraphBackend:
    def graph(name: str) -> Graph:
        if name == "redraw" and not model.has(f"{export_name}/redraw"):
            return partial(_redraw_in_two_steps, graph("content_encoder"), graph("generator"))
        return load_graph(model, export_name, name, load)

    export = model.manifest.exports[export_name]
    return GraphBackend(export.format, device, export.precision, graph)


def _redraw_in_two_steps(content_encoder: Graph, generator: Graph, inputs: Inputs) -> Pixels:
    """For an export by zstgan 0.1.0."""
    source = to_signal(inputs["pixels"])
    content = content_encoder({"picture": source})
    return to_pixels(generator({"content": content, "style": inputs["style"], "source": source}))
