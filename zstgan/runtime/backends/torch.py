"""The torch backend: the training networks themselves, with the fused ops."""

import copy
import warnings

import torch
from torch import Tensor, nn

from zstgan.errors import ZstganError, ZstganWarning
from zstgan.extras import require_extra
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Precision
from zstgan.nets.examples import redraw_example, segmenter_example
from zstgan.nets.precision import in_half
from zstgan.nets.weights import load_pixel_segmenter, load_redrawer
from zstgan.runtime.backends.backend import Backend, Graph
from zstgan.runtime.backends.expected import FP16_DECIBELS, Case, Deviation
from zstgan.runtime.backends.micro_batching import as_graph, usable_device
from zstgan.runtime.backends.native import backbone_is_cached, load_on_cpu, with_cpu_encoders


def open_torch(model: ModelFolder, device: str) -> Backend:
    chosen, size = usable_device(device), model.manifest.architecture.size
    example = redraw_example(model, 1, size, size, torch.Generator().manual_seed(0))
    redraw, precision = _fastest(load_redrawer(model), example, chosen)

    def load(name: str) -> Graph:
        return redraw if name == "redraw" else open_segmenter(model, chosen)

    return with_cpu_encoders(model, "torch", str(chosen), precision, load)


def open_segmenter(model: ModelFolder, device: torch.device) -> Graph:
    if model.manifest.exports and not backbone_is_cached(model, "model.safetensors", "config.json"):
        return load_on_cpu(model, "finder")  # An export must work offline.
    try:
        require_extra("train", "timm", only="timm")
        network = load_pixel_segmenter(model)
    except ZstganError as error:  # ONNX Runtime needs neither timm nor the backbone's config.json.
        graph = load_on_cpu(model, "finder")
        warnings.warn(f"The segmenter runs on the CPU. {error}", ZstganWarning, stacklevel=2)
        return graph
    size = model.manifest.architecture.size
    example = segmenter_example(1, size, size, torch.Generator().manual_seed(0))
    return _fastest(network, example, device)[0]


def _fastest(network: nn.Module, example: dict[str, Tensor], device: torch.device) -> tuple[Graph, Precision]:
    network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if device.type == "cuda" and (halved := halved_if_exact(network, example, device)):
        return _as_graph(halved, device), "fp16"
    return _as_graph(network, device), "fp32"


def halved_if_exact(network: nn.Module, example: dict[str, Tensor], device: torch.device) -> nn.Module | None:
    """A copy in fp16, if it passes the check that an export's graphs get."""
    halved, inputs = in_half(copy.deepcopy(network)), {name: x.numpy() for name, x in example.items()}
    case = Case(inputs, _as_graph(network, device)(inputs))
    return halved if Deviation.measure(_as_graph(halved, device), [case]).decibels >= FP16_DECIBELS else None


def _as_graph(network: nn.Module, device: torch.device) -> Graph:
    return as_graph(lambda inputs: network(**inputs), device)
