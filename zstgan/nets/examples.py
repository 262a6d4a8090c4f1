"""Made-up inputs, on which a network is traced and its copies are checked."""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.config import Architecture
from zstgan.model.folder import ModelFolder
from zstgan.nets.devices import pixels_of, signal_of

Inputs = dict[str, Tensor]


def redraw_example(model: ModelFolder, count: int, height: int, width: int, rng: torch.Generator) -> Inputs:
    """Random inputs for the model's `redraw` graph, in its stored styles."""
    styles = torch.stack([torch.tensor(style) for style in model.class_styles.values()])
    return example_in_styles(model.manifest.architecture, styles, count, height, width, rng)


def example_in_styles(
    architecture: Architecture, styles: Tensor, count: int, height: int, width: int, rng: torch.Generator
) -> Inputs:
    inputs = segmenter_example(count, height, width, rng)
    inputs["style"] = styles[torch.randint(len(styles), (count,), generator=rng)]
    subject = {
        "mask": torch.sigmoid(8 * _blotches(count, 1, height, width, rng) + 2),
        "parts": (4 * _blotches(count, architecture.parts, height // 8, width // 8, rng)).softmax(dim=1),
        "keep": torch.full((count, 1), 0.6),
    }
    return inputs | {name: subject[name] for name in architecture.subject_inputs}


def segmenter_example(count: int, height: int, width: int, rng: torch.Generator) -> Inputs:
    return {"pixels": pixels_of(_blotches(count, 3, height, width, rng)).contiguous()}


def as_signal(example: Inputs, *kept: str) -> Inputs:
    """The example with its pixels as floats from -1 to 1, and only the `kept` other inputs."""
    others = {name: example[name] for name in kept if name in example}
    return {"picture": signal_of(example["pixels"]).contiguous(), **others}


def _blotches(count: int, channels: int, height: int, width: int, rng: torch.Generator) -> Tensor:
    """Images with both broad shapes and fine grain."""
    broad = F.interpolate(torch.randn(count, channels, 5, 5, generator=rng), (height, width), mode="bicubic")
    return torch.tanh(broad + 0.1 * torch.randn(broad.shape, generator=rng))
