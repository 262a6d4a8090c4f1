"""The four graphs of an export, with the inputs that trace them."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from zstgan.model.folder import ModelFolder
from zstgan.nets import weights


@dataclass(frozen=True)
class Graph:
    name: str
    network: nn.Module
    inputs: dict[str, Tensor]
    output: str
    strides: dict[str, int]
    """The inputs whose height and width may vary, and the multiple in which each does."""


def load_graphs(model: ModelFolder) -> list[Graph]:
    manifest = model.manifest
    architecture, stride = manifest.architecture, manifest.plan.stride
    chance = torch.Generator().manual_seed(0)

    def example(*shape: int) -> Tensor:
        return torch.rand(2, *shape, generator=chance) * 2 - 1

    picture, square = example(3, 8 * stride, 12 * stride), example(3, architecture.size, architecture.size)
    content_encoder = weights.load_content_encoder(model)
    generator_inputs = {
        "content": content_encoder(picture).contiguous(),
        "style": example(architecture.style_size),
        "source": picture,
    }
    graphs = [
        Graph("content_encoder", content_encoder, {"picture": picture}, "content", {"picture": stride}),
        Graph(
            "generator",
            weights.load_generator(model),
            generator_inputs,
            "result",
            {"content": 1, "source": stride},
        ),
        Graph("visual_encoder", weights.load_visual_encoder(model), {"picture": square}, "style", {}),
    ]
    if manifest.descriptions is not None:
        inputs = {
            "description": example(manifest.descriptions.size),
            "noise": example(architecture.noise_size),
        }
        graphs.append(Graph("attribute_encoder", weights.load_attribute_encoder(model), inputs, "style", {}))
    return graphs
