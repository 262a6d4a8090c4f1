from dataclasses import dataclass

import numpy as np
import pytest
import torch

from zstgan.config import PRESETS, amend
from zstgan.nets.devices import pixels_of, signal_of
from zstgan.nets.generator import ContentEncoder, Generator
from zstgan.nets.plans import make_plan


@dataclass
class Case:
    """Untrained networks, what they are given, and what PyTorch draws."""

    manifest: dict
    weights: dict
    pixels: np.ndarray
    styles: np.ndarray
    expected: np.ndarray


@pytest.fixture(
    scope="session", params=[("edge", "adain"), ("paper", "adain"), ("paper", "add")], ids="-".join
)
@torch.no_grad()
def case(request):
    preset, injection = request.param
    shape = {"width": 12, "style_size": 24, "generator_blocks": 2, "style_injection": injection}
    architecture = amend(PRESETS[preset], {"architecture": {**shape, "content_blocks": 1}}).architecture
    plan = make_plan(architecture)
    torch.manual_seed(0)
    encoder, generator = ContentEncoder(plan), Generator(plan, architecture)
    networks = torch.nn.ModuleDict({"content_encoder": encoder, "generator": generator})
    for weight in networks.parameters():  # Fresh ones are alike in places, which would hide a mix-up.
        weight += 0.03 * torch.randn_like(weight)

    pixels, styles = torch.randint(0, 256, (3, 24, 72, 3), dtype=torch.uint8), torch.randn(2, 24)
    pixels[1] = 200
    source = signal_of(pixels)
    expected = [pixels_of(generator(encoder(source), style.expand(3, -1), source)) for style in styles]
    return Case(
        {"plan": plan.model_dump(), "architecture": architecture.model_dump()},
        {name: weight.numpy() for name, weight in networks.state_dict().items()},
        pixels.numpy(),
        styles.numpy(),
        np.stack(expected).astype(int),
    )
