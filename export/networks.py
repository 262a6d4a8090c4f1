"""The four networks of an export, with inputs to trace them on and others to check them on."""

import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Precision
from zstgan.nets import weights
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.tracing import COARSE_AXES, PLANE_AXES
from zstgan.nets.visual import BackboneEncoder, ConvolutionalEncoder
from zstgan.runtime.expected import Case

Inputs = dict[str, Tensor]


@dataclass(frozen=True)
class Network:
    module: nn.Module
    examples: list[Inputs]
    """The first is traced. The others check the trace, and the second is a single training-size picture."""
    free_axes: dict[str, dict[int, str]]
    """Beside the batch, for the inputs and the `output` that have any."""

    def cases(self) -> list[Case]:
        return [
            Case({name: tensor.numpy() for name, tensor in inputs.items()}, self.module(**inputs).numpy())
            for inputs in self.examples[1:]
        ]

    def at(self, precision: Precision) -> Self:
        return self if precision == "fp32" else replace(self, module=_in_half(copy.deepcopy(self.module)))


def load_networks(model: ModelFolder) -> dict[str, Network]:
    manifest = model.manifest
    architecture, stride = manifest.architecture, manifest.plan.stride
    size, chance = architecture.size, torch.Generator().manual_seed(0)
    shapes = [(2, 8 * stride, 12 * stride), (1, size, size), (3, 5 * stride, 13 * stride)]
    counts = [count for count, *_ in shapes]
    pictures = [_blotches(*shape, chance) for shape in shapes]
    styles = torch.stack([torch.tensor(style) for style in model.class_styles.values()])

    content_encoder = weights.load_content_encoder(model)
    generator_examples = [
        {
            "content": content_encoder(picture).contiguous(),
            "style": styles[torch.randint(len(styles), (len(picture),), generator=chance)],
            "source": picture,
        }
        for picture in pictures
    ]
    networks = {
        "content_encoder": Network(
            content_encoder,
            [{"picture": picture} for picture in pictures],
            {"picture": PLANE_AXES, "output": COARSE_AXES},
        ),
        "generator": Network(
            weights.load_generator(model),
            generator_examples,
            {"content": COARSE_AXES, "source": PLANE_AXES, "output": PLANE_AXES},
        ),
        "visual_encoder": Network(
            weights.load_visual_encoder(model),
            [{"picture": _blotches(count, size, size, chance)} for count in counts],
            {},
        ),
    }
    if manifest.descriptions is not None:
        encoder = weights.load_attribute_encoder(model)
        usual = encoder.standardise
        examples = [
            {
                "description": usual.mean
                + torch.randn(count, len(usual.mean), generator=chance) / usual.gain,
                "noise": torch.randn(count, architecture.noise_size, generator=chance),
            }
            for count in counts
        ]
        networks["attribute_encoder"] = Network(encoder, examples, {})
    return networks


def _blotches(count: int, height: int, width: int, chance: torch.Generator) -> Tensor:
    """Pictures with both broad shapes and fine grain."""
    broad = F.interpolate(torch.randn(count, 3, 5, 5, generator=chance), (height, width), mode="bicubic")
    return torch.tanh(broad + 0.1 * torch.randn(broad.shape, generator=chance))


def _in_half(module: nn.Module) -> nn.Module:
    """fp16 inside, fp32 at the edges and wherever statistics are taken.

    The instance norm widens by itself. The style encoders take theirs outside the part that is converted.
    """
    part = module
    if isinstance(module, BackboneEncoder):
        part = module.backbone.network
    elif isinstance(module, ConvolutionalEncoder | AttributeEncoder):
        part = module.layers
    part.half()
    part.register_forward_pre_hook(lambda _, inputs: tuple(tensor.half() for tensor in inputs))
    part.register_forward_hook(lambda _, __, output: _widen(output))
    return module


def _widen(output: Any) -> Any:
    return output.float() if isinstance(output, Tensor) else [tensor.float() for tensor in output]
