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
from zstgan.nets.families import traced_shapes
from zstgan.nets.precision import in_half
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
    size, (shapes, free_axes) = architecture.size, traced_shapes(model.manifest.plan, architecture)
    networks = _generator_networks(model, [redraw_example(model, *shape, rng) for shape in shapes], free_axes)
    if architecture.finds_subjects:
        scans = [segmenter_example(*shape, rng) for shape in ((2, 96, 160), (1, size, size), (3, 32, 128))]
        scan_axes = {"pixels": PIXEL_AXES, "output": COARSE_AXES}
        networks["finder"] = Network(weights.load_pixel_segmenter(model), scans, scan_axes)
    crops = [redraw_example(model, count, size, size, rng) for count in _COUNTS[:2]]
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
    model: ModelFolder, examples: list[Inputs], free_axes: FreeAxes
) -> dict[str, Network]:
    """`redraw`, and for a built-in generator also its two halves."""
    if model.manifest.architecture.generator is not None:
        return {"redraw": Network(TracedModule(model), examples)}

    def axes(**free: Mapping[int, str]) -> FreeAxes:
        return free if free_axes else {}

    redrawer = weights.load_redrawer(model)
    images = [as_signal(each, "mask", "keep") for each in examples]
    paintings = [
        {
            "content": redrawer.content_encoder(**image).contiguous(),
            "style": each["style"],
            "source": image["picture"],
            **{name: each[name] for name in model.manifest.architecture.subject_inputs},
        }
        for image, each in zip(images, examples, strict=True)
    ]
    generator_axes = axes(content=COARSE_AXES, source=PLANE_AXES, output=PLANE_AXES)
    return {
        "redraw": Network(redrawer, examples, free_axes),
        "content_encoder": Network(
            redrawer.content_encoder, images, axes(picture=PLANE_AXES, output=COARSE_AXES)
        ),
        "generator": Network(redrawer.generator, paintings, generator_axes),
    }
