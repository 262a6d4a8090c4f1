"""The default on a CPU: the engine in csrc/engine, and ONNX Runtime for a backbone that it cannot run."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
import safetensors.numpy

from zstgan.errors import explained
from zstgan.extras import require_extra
from zstgan.io.hub import pretrained_file
from zstgan.io.images import to_signal
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Precision
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.backend import GPU_GRAPHS, Backend, Floats, Graph
from zstgan.runtime.backends.exports import Loader, best_for, exports_in, load_graph


def open_native(model: ModelFolder, device: str = "cpu") -> Backend:
    return Backend("native", device, core.native_precision(), partial(load_on_cpu, model))


def with_cpu_encoders(
    model: ModelFolder, name: str, device: str, precision: Precision, load: Callable[[str], Graph]
) -> Backend:
    """A backend that loads the `GPU_GRAPHS` with `load`, and runs the style encoders on the CPU."""
    on_cpu = partial(load_on_cpu, model)
    return Backend(name, device, precision, lambda graph: (load if graph in GPU_GRAPHS else on_cpu)(graph))


def open_export(model: ModelFolder, export_name: str, device: str, load: Loader) -> Backend:
    export, graph = model.manifest.exports[export_name], partial(load_graph, model, export_name, load=load)
    return with_cpu_encoders(model, export.format, device, export.precision, graph)


def load_on_cpu(model: ModelFolder, name: str, *, may_round: bool = True) -> Graph:
    """Loads a graph for the CPU. Only a folder that is not an export may download its backbone."""
    load = partial(load_onnx, may_round=may_round)
    with explained():
        if graph := core.load_native(
            name, model.manifest.model_dump(), model.weights, threads=usable_cores()
        ):
            return graph
    if model.manifest.exports:
        return load_graph(model, best_for("cpu", exports_in(model, "onnx")), name, load)
    if not model.has(f"weightless/{name}") and name == "visual_encoder":
        return _visual_encoder_on_torch(model)
    return load(model.file(f"weightless/{name}").read_bytes(), weights_of(model, name))


def weights_of(model: ModelFolder, name: str) -> dict[str, Floats]:
    """What fills a graph of `nets.weightless`: the folder's weights, and the published backbone's."""
    weights = {f"weights/{key}": values for key, values in model.weights(name).items()}
    if backbone := model.manifest.architecture.backbone:
        published = safetensors.numpy.load_file(pretrained_file(backbone, "model.safetensors"))
        weights |= {f"backbone/{key}": np.asarray(values, np.float32) for key, values in published.items()}
    return weights


def load_onnx(content: bytes, weights: Mapping[str, Floats] | None = None, *, may_round: bool) -> Graph:
    with explained():
        if graph := core.load_program(
            content, partial(dict, weights or {}), may_round=may_round, threads=usable_cores()
        ):
            return graph
    from zstgan.runtime.backends.onnx_session import OnnxGraph

    session = OnnxGraph(content, weights=weights)
    if weights is None:
        return session
    return lambda inputs: session({"picture": to_signal(inputs["pixels"])} if "pixels" in inputs else inputs)


def _visual_encoder_on_torch(model: ModelFolder) -> Graph:
    require_extra("train", f"Reading an image's style with the older model {model.name}")
    import torch

    from zstgan.nets.weights import load_visual_encoder

    encoder = load_visual_encoder(model)
    return lambda inputs: np.asarray(encoder(torch.from_numpy(inputs["picture"])))


def backbone_is_cached(model: ModelFolder, *files: str) -> bool:
    """Whether these files of its frozen backbone load with no download."""
    from huggingface_hub import try_to_load_from_cache

    backbone = model.manifest.architecture.backbone
    return backbone is not None and all(
        isinstance(try_to_load_from_cache(backbone.source, file, revision=backbone.revision), str)
        for file in files
    )
