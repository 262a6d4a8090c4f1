from dataclasses import dataclass

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from zstgan.config import PRESETS, amend
from zstgan.nets.families import build_redrawer
from zstgan.nets.plans import make_plan


@dataclass
class Case:
    """Untrained networks, what they are given, and what PyTorch draws."""

    manifest: dict
    weights: dict
    pixels: np.ndarray
    styles: np.ndarray
    expected: np.ndarray
    subject: dict
    """A sketched plan's masks, parts and keep."""

    def inputs(self):
        """A row for each style and image."""
        count, styles = len(self.pixels), len(self.styles)
        rows = {"pixels": self.pixels}
        if self.subject:
            masks, parts, keep = self.subject.values()
            rows |= {"mask": masks[:, None], "parts": parts, "keep": np.full((count, 1), keep, np.float32)}
        tiled = {port: np.concatenate([values] * styles) for port, values in rows.items()}
        return tiled | {"style": self.styles.repeat(count, axis=0)}


def subjects(count, height, width, parts):
    """Soft blobs that reach the edges. The last image's mask is empty."""
    masks = torch.sigmoid(F.interpolate(4 * torch.randn(count, 1, 4, 6), (height, width), mode="bicubic"))
    masks[-1] = 0
    return masks, torch.randn(count, parts, height // 8, width // 8).mul(2).softmax(dim=1)


@pytest.fixture(
    scope="session",
    params=[("small", "adain"), ("paper", "adain"), ("paper", "add"), ("edge", "adain"), ("edge", "add")],
    ids="-".join,
)
@torch.no_grad()
def case(request):
    preset, injection = request.param
    shape = {
        "width": 12,
        "style_size": 24,
        "generator_blocks": 2,
        "content_blocks": 1,
        "parts": 5,
        "part_size": 3,
        "rings": ((0,), (1, 2), (2, 3)) if preset == "edge" else (),
    }
    architecture = amend(
        PRESETS[preset], {"architecture": {**shape, "style_injection": injection}}
    ).architecture
    plan = make_plan(architecture)
    torch.manual_seed(0)
    redrawer = build_redrawer(plan, architecture)
    for weight in redrawer.parameters():  # Fresh ones are alike in places, which would hide a mix-up.
        weight += 0.03 * torch.randn_like(weight)

    size = (64, 96) if plan.sketched else (24, 72)
    pixels, styles = torch.randint(0, 256, (3, *size, 3), dtype=torch.uint8), torch.randn(2, 24)
    pixels[1] = 200
    given, subject = (), {}
    if plan.sketched:
        masks, parts = subjects(3, *size, architecture.parts)
        keep = {"adain": 0.1, "add": 0.7}[injection]
        given = masks, parts, torch.full((3, 1), keep)
        subject = {"masks": masks[:, 0].numpy(), "parts": parts.numpy(), "keep": keep}
    expected = [redrawer(pixels, style.expand(3, -1), *given) for style in styles]
    return Case(
        # As in format 1, which has no `sketched`.
        {
            "plan": plan.model_dump(exclude=None if plan.sketched else {"sketched"}),
            "architecture": architecture.model_dump(),
            "style_space": "",
            "split": {"unseen": [], "seen": []},
            "descriptions": None,
        },
        {name: weight.numpy() for name, weight in redrawer.state_dict().items()},
        pixels.numpy(),
        styles.numpy(),
        np.stack(expected).astype(int),
        subject,
    )
