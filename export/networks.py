"""The networks of an export, with inputs to trace them on and others to check them on."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import torch
from torch import Tensor, nn

from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import CUSTOM_GRAPH_ROLE, Precision
from zstgan.nets import weights
from zstgan.nets.examples import Inputs, as_signal, redraw_example, segmenter_example
from zstgan.nets.precision import in_half
from zstgan.nets.redrawing import load_pixel_segmenter, load_redrawer
from zstgan.nets.tracing import COARSE_AXES, PIXEL_AXES, PLANE_AXES, FreeAxes
from zstgan.runtime.backends.expected import Case
from zstgan.runtime.backends.onnx_session import OnnxGraph

_COUNTS = (2, 1, 3)


@dataclass(frozen=True)
class Network:
    module: nn.Module
    examples: list[Inputs]
    """The first is traced. The others check the trace, and the second is a single training-size image."""
    free_axes: FreeAxes = field(default_factory=dict)

    def cases(self) -> list[Case]:
        return [
            Case({name: x.numpy() for name, x in inputs.items()}, self.module(**inputs).numpy())
            for inputs in self.examples[1:]
        ]

    def at(self, precision: Precision) -> Self:
        return self if precision == "fp32" else replace(self, module=in_half(copy.deepcopy(self.module)))


class TracedModule(nn.Module):
    """A custom generator, as the ONNX graph that training stored. Its code is not imported."""

    def __init__(self, model: ModelFolder) -> None:
        super().__init__()
        self.content = model.file(CUSTOM_GRAPH_ROLE).read_bytes()
        self._graph = OnnxGraph(self.content)

    def forward(self, **inputs: Tensor) -> Tensor:
        return torch.from_numpy(self._graph({name: x.numpy() for name, x in inputs.items()}))


def load_networks(model: ModelFolder) -> dict[str, Network]:
    architecture, rng = model.manifest.architecture, torch.Generator().manual_seed(0)
    size, stride = architecture.size, model.manifest.plan.stride
    # Only the batch of a crop is free, so one case of another batch proves a trace.
    crops = [redraw_example(model, count, size, size, rng) for count in _COUNTS[:2]]
    if architecture.finds_subjects:
        scans = [segmenter_example(*shape, rng) for shape in ((2, 96, 160), (1, size, size), (3, 32, 128))]
        networks = _generator_networks(model, crops, free_sides=False)
        scan_axes = {"pixels": PIXEL_AXES, "output": COARSE_AXES}
        networks["finder"] = Network(load_pixel_segmenter(model), scans, scan_axes)
    else:
        shapes = (2, 8 * stride, 12 * stride), (1, size, size), (3, 5 * stride, 13 * stride)
        frames = [redraw_example(model, *shape, rng) for shape in shapes]
        networks = _generator_networks(model, frames, free_sides=True)
    examples = [as_signal(each, "mask", "parts") for each in crops]
    networks["visual_encoder"] = Network(weights.load_visual_encoder(model), examples)
    if model.manifest.descriptions is not None:
        encoder = weights.load_attribute_encoder(model)
        usual = encoder.standardise
        examples = [
            {
                "description": usual.mean + torch.randn(count, len(usual.mean), generator=rng) / usual.gain,
                "noise": torch.randn(count, architecture.noise_size, generator=rng),
            }
            for count in _COUNTS
        ]
        networks["attribute_encoder"] = Network(encoder, examples)
    return networks


def _generator_networks(
    model: ModelFolder, examples: list[Inputs], *, free_sides: bool
) -> dict[str, Network]:
    """`redraw`, and for a built-in generator also its two halves."""
    if model.manifest.architecture.generator is not None:
        return {"redraw": Network(TracedModule(model), examples)}

    def axes(**free: Mapping[int, str]) -> FreeAxes:
        return free if free_sides else {}

    encoder = weights.load_content_encoder(model)
    images = [as_signal(each, "mask", "keep") for each in examples]
    paintings = [
        {
            "content": encoder(**image).contiguous(),
            "style": each["style"],
            "source": image["picture"],
            **{name: each[name] for name in ("mask", "parts", "keep") if name in each},
        }
        for image, each in zip(images, examples, strict=True)
    ]
    generator_axes = axes(content=COARSE_AXES, source=PLANE_AXES, output=PLANE_AXES)
    return {
        "redraw": Network(load_redrawer(model), examples, axes(pixels=PIXEL_AXES, output=PIXEL_AXES)),
        "content_encoder": Network(encoder, images, axes(picture=PLANE_AXES, output=COARSE_AXES)),
        "generator": Network(weights.load_generator(model), paintings, generator_axes),
    }
