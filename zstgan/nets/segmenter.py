"""The segmenter: an image's foreground mask, which part is where, and whether it shows the model's kind."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Architecture
from zstgan.nets.backbone import Backbone
from zstgan.nets.layers import Conv2d
from zstgan.nets.standardise import Standardise

_WIDTHS = (16, 64, 128, 192)
_EDGE_WINDOW = 5
_EDGE_GAIN = 2.0
PROTOTYPES = 256


class Finding(NamedTuple):
    mask: Tensor
    """[N, 1, H, W], from 0 to 1."""
    parts: Tensor
    """[N, parts, H / 8, W / 8]: shares that add up to 1."""
    confidence: Tensor
    """[N]: from one half up, what the mask holds is the model's kind of subject."""


class Segmenter(nn.Module):
    """A feature pyramid (Lin et al., 2017) on the frozen backbone. Sides are multiples of 32."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        assert architecture.backbone is not None
        self.backbone = Backbone(architecture.backbone)
        channels = self.backbone.channels
        self.standardise = nn.ModuleList(Standardise(count) for count in channels)
        self.lateral = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(channels, _WIDTHS, strict=True))
        self.narrow = nn.ModuleList(nn.Conv2d(*pair, 1) for pair in zip(_WIDTHS[1:], _WIDTHS, strict=False))
        self.blocks = nn.ModuleList(_Block(width) for width in _WIDTHS)
        self.mask_head = nn.Conv2d(_WIDTHS[0], 1, 1)
        self.parts_head = nn.Conv2d(_WIDTHS[1], architecture.parts, 1)
        self.kind = Kind(channels[-1])

    def logits(self, image: Tensor, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """Of the mask and of the parts, from the backbone's maps."""
        levels: list[Tensor] = []
        for level in reversed(range(len(maps))):
            x = self.lateral[level](self.standardise[level](maps[level]))
            if levels:
                x = x + F.interpolate(self.narrow[level](levels[0]), scale_factor=2.0, mode="bilinear")
            levels.insert(0, self.blocks[level](x))
        return _snap_to_edges(self.mask_head(levels[0]), image), self.parts_head(levels[1])

    def find(self, image: Tensor, maps: list[Tensor] | None = None) -> Finding:
        maps = maps or self.backbone(image)
        mask_logits, part_logits = self.logits(image, maps)
        mask = torch.sigmoid(mask_logits)
        return Finding(mask, part_logits.softmax(dim=1), self.kind(self.kind.embed(maps[-1], mask)))

    def forward(self, image: Tensor) -> Tensor:
        """`find` as the one output of a graph: [N, 64 + parts + 1, H / 8, W / 8].

        The first 64 planes are the mask, row by row. The last is the confidence, at every position.
        """
        mask, parts, confidence = self.find(image)
        count, _, rows, columns = parts.shape
        plane = confidence[:, None, None, None].expand(count, 1, rows, columns)
        return torch.cat([mask.reshape(count, 64, rows, columns), parts, plane], dim=1)


class Kind(nn.Module):
    """How near a subject's features lie to those of training's subjects (Sun et al., 2022)."""

    prototypes: Tensor
    threshold: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("prototypes", torch.zeros(PROTOTYPES, channels))
        self.register_buffer("threshold", torch.zeros(1))

    def embed(self, features: Tensor, mask: Tensor) -> Tensor:
        weights = F.avg_pool2d(mask, 32).flatten(2) + 1e-3
        return (weights / weights.sum(dim=2, keepdim=True) @ features.flatten(2).transpose(1, 2))[:, 0]

    def nearness(self, embedding: Tensor) -> Tensor:
        return (F.normalize(embedding) @ self.prototypes.T).amax(dim=1)

    def forward(self, embedding: Tensor) -> Tensor:
        return torch.sigmoid(20 * (self.nearness(embedding) - self.threshold))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = (Conv2d(width, width, 3, padding=1) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(x + self.second(F.relu(self.first(F.relu(x)))))


def _snap_to_edges(logits: Tensor, image: Tensor) -> Tensor:
    """From stride 4 to full size. A pixel near an edge leans to the side whose colour there it has."""
    colours, inside = F.avg_pool2d(image, 4), torch.sigmoid(logits.detach())

    def local_colour(share: Tensor) -> Tensor:
        weights = share * share + 1e-3
        sums = F.avg_pool2d(
            torch.cat([colours * weights, weights], dim=1), _EDGE_WINDOW, 1, _EDGE_WINDOW // 2
        )
        return sums[:, :3] / sums[:, 3:]

    subject, background = local_colour(inside), local_colour(1 - inside)
    direction = subject - background
    direction = 2 * direction / (direction.square().sum(dim=1, keepdim=True) + 0.02)
    offset = (direction * (subject + background) / 2).sum(dim=1, keepdim=True)
    line = F.interpolate(torch.cat([direction, offset], dim=1), scale_factor=4.0, mode="bilinear")
    lean = (line[:, :3] * image).sum(dim=1, keepdim=True) - line[:, 3:]
    return F.interpolate(logits, scale_factor=4.0, mode="bilinear") + _EDGE_GAIN * lean.clamp(-1, 1)
