"""ONNX graphs that hold no weights, by which a plain model folder runs its segmenter and E_v without torch.

Each weight is an external initialiser. Its location is `backbone/<key>` for a tensor of the backbone's
safetensors on the hub, or `weights/<key>` for one of the folder's. The runtime supplies them.
"""

import copy
from collections.abc import Mapping
from functools import cache
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from zstgan.config import Architecture, Pretrained
from zstgan.nets.backbone import Backbone, PublishedBackbone
from zstgan.nets.examples import as_signal, example_in_styles
from zstgan.nets.tracing import SEGMENTER_AXES, trace_to_onnx

_traced: dict[tuple[str, Architecture], bytes] = {}


def weightless_graphs(networks: Mapping[str, nn.Module], architecture: Architecture) -> dict[str, bytes]:
    """Traces the segmenter and E_v. The graphs depend on the architecture alone, so each is traced once."""
    for name, network in networks.items():
        if (name, architecture) not in _traced:
            _traced[name, architecture] = _trace(name, network, architecture)
    return {name: _traced[name, architecture] for name in networks}


def _trace(name: str, network: nn.Module, architecture: Architecture) -> bytes:
    backbones = {path: part for path, part in network.named_modules() if isinstance(part, Backbone)}
    stand_ins: dict[int, Any] = {id(part): _published(part.pretrained) for part in backbones.values()}
    inputs, free_axes = _example(name, architecture), SEGMENTER_AXES if name == "finder" else {}
    plain = copy.deepcopy(network, stand_ins).cpu().eval()
    model = onnx.load_from_string(trace_to_onnx(plain, inputs, free_axes))

    def location(key: str) -> str:
        for path in backbones:
            if key.startswith(prefix := f"{path}.network."):
                return f"backbone/{key.removeprefix(prefix)}"
        return f"weights/{name}.{key}"

    state = plain.state_dict()
    for port in [port for port in model.graph.input if port.name not in inputs]:
        model.graph.input.remove(port)
        weight = model.graph.initializer.add(
            name=port.name,
            data_type=port.type.tensor_type.elem_type,
            dims=state[port.name].shape,
            data_location=onnx.TensorProto.EXTERNAL,
        )
        weight.external_data.add(key="location", value=location(port.name))
    return bytes(model.SerializeToString())


@cache
def _published(model: Pretrained) -> PublishedBackbone:
    with torch.random.fork_rng(devices=[]):  # timm draws first weights, and training must not notice.
        return PublishedBackbone(model)


def _example(name: str, architecture: Architecture) -> dict[str, Tensor]:
    if name == "finder":
        return {"picture": torch.zeros(2, 3, 64, 96)}
    size = architecture.size
    example = example_in_styles(architecture, torch.zeros(1, 1), 2, size, size, torch.Generator())
    return as_signal(example, "mask", "parts")
