"""The networks as they were trained, on the fused ops."""

import copy

import torch
from torch import Tensor, nn

from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Precision
from zstgan.nets.devices import choose_device
from zstgan.nets.examples import redraw_example, segmenter_example
from zstgan.nets.precision import in_half
from zstgan.nets.redrawing import load_pixel_segmenter, load_redrawer
from zstgan.runtime.backends.cpu_segmenter import backbone_is_at_hand
from zstgan.runtime.backends.expected import FP16_DECIBELS, Case, Deviation, Graph
from zstgan.runtime.backends.graphs import GraphBackend
from zstgan.runtime.backends.micro_batching import as_graph
from zstgan.runtime.backends.onnx import open_on_cpu


def open_torch(model: ModelFolder, device: str) -> GraphBackend:
    chosen, size = choose_device(device), model.manifest.architecture.size
    example = redraw_example(model, 1, size, size, torch.Generator().manual_seed(0))
    redraw, precision = _fastest(load_redrawer(model), example, chosen)
    return GraphBackend(
        "torch",
        str(chosen),
        precision,
        lambda name: redraw if name == "redraw" else open_segmenter(model, chosen),
    )


def open_segmenter(model: ModelFolder, device: torch.device) -> Graph:
    if model.manifest.exports and not backbone_is_at_hand(model):  # An export must work offline.
        return open_on_cpu(model, "finder")
    size = model.manifest.architecture.size
    example = segmenter_example(1, size, size, torch.Generator().manual_seed(0))
    return _fastest(load_pixel_segmenter(model), example, device)[0]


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
