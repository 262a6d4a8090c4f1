"""Mosaics (Bochkovskiy et al., 2020) of centred images: subjects of every size and place, or none."""

import random
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

_TILES_ACROSS = (1, 1, 1, 1, 1, 2, 2, 4, 4, 8)
_TRIES_FOR_BACKGROUND = 12


class Scene(NamedTuple):
    image: Tensor
    mask: Tensor
    parts: Tensor
    """All zero in a mosaic: parts are only asked of a subject that fills its square."""


class Scenes:
    def __init__(self, layers: Tensor, parts: Tensor, rng: random.Random) -> None:
        """Bytes, on the CPU: [N, 4, size, size] of colours and mask, and the parts' shares at stride 8."""
        self._parts, self._rng, self._size = parts, rng, layers.shape[2]
        self._pyramid = {1: layers}
        for factor in (2, 4, 8):
            reduced = (F.avg_pool2d(chunk.float(), factor).round().byte() for chunk in layers.split(64))
            self._pyramid[factor] = torch.cat(list(reduced))

    def batch(self, count: int, device: torch.device) -> Scene:
        layers, parts = (
            torch.stack(x).to(device) / 255 for x in zip(*(self._scene() for _ in range(count)), strict=True)
        )
        views = torch.stack([self._view() for _ in range(count)]).to(device)
        layers, parts = (
            F.grid_sample(x, F.affine_grid(views, list(x.shape), False), "bilinear", "border", False)
            for x in (layers, parts)
        )
        return Scene(layers[:, :3] * 2 - 1, layers[:, 3:], parts)

    def _scene(self) -> tuple[Tensor, Tensor]:
        rng, across = self._rng, self._rng.choice(_TILES_ACROSS)
        if across == 1:
            row = rng.randrange(len(self._parts))
            return self._pyramid[1][row], self._parts[row]
        # Large tiles of background first, so that a small subject has more round it than its own square.
        scene = self._mosaic(rng.choice((2, 4)))
        side = self._size // across
        for _ in range(rng.choice((0, 1, 1, 2, across, across * across // 2))):
            top, left = (rng.randint(0, self._size - side) for _ in range(2))
            scene[:, top : top + side, left : left + side] = rng.choice(self._pyramid[across])
        return scene, torch.zeros_like(self._parts[0])

    def _mosaic(self, across: int) -> Tensor:
        side = self._size // across
        rows = [torch.cat([self._background(side) for _ in range(across)], dim=2) for _ in range(across)]
        return torch.cat(rows, dim=1)

    def _background(self, side: int) -> Tensor:
        """The emptiest of a few corners."""
        rng, far = self._rng, self._size - side
        corners = [
            (rng.randrange(len(self._parts)), rng.choice((0, far)), rng.choice((0, far)))
            for _ in range(_TRIES_FOR_BACKGROUND)
        ]

        def window(corner: tuple[int, int, int], factor: int) -> Tensor:
            row, top, left = corner
            return self._pyramid[factor][
                row, :, top // factor : (top + side) // factor, left // factor : (left + side) // factor
            ]

        return window(min(corners, key=lambda corner: int(window(corner, 8)[3].sum())), 1)

    def _view(self) -> Tensor:
        rng = self._rng
        scale = rng.choice((rng.uniform(0.85, 1.2), rng.uniform(0.55, 1.0)))
        turn, mirror, reach = rng.gauss(0, 0.08), rng.choice((-1, 1)), abs(1 - scale)
        across, down = (rng.uniform(-reach, reach) for _ in range(2))
        return torch.tensor([[mirror * scale, -turn * scale, across], [mirror * turn * scale, scale, down]])
