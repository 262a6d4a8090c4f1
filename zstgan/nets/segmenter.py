"""The segmenter: an image's foreground, instances and parts, and whether they are of the model's kind."""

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
_USUAL_DISTANCE = 32.0  # pixels
PROTOTYPES = 256


class Boxes(NamedTuple):
    """The instance box that each cell of 8 x 8 pixels predicts, as in FCOS (Tian et al., 2019)."""

    distances: Tensor
    """[N, 4, H / 8, W / 8]: pixels from the cell's centre to the left, top, right and bottom of the box."""
    score_logits: Tensor
    """[N, 1, H / 8, W / 8]: of how well that box fits. The score is 0 on the background."""


class Segmentation(NamedTuple):
    mask: Tensor
    """[N, 1, H, W], from 0 to 1."""
    parts: Tensor
    """[N, parts, H / 8, W / 8]: shares that add up to 1."""
    confidence: Tensor
    """[N]: from one half up, what the mask holds is the model's kind of subject."""
    boxes: Boxes | None

    def main_mask(self) -> Tensor:
        """The mask of each image's largest well-scored instance."""
        if self.boxes is None:
            return self.mask
        distances, (_, _, rows, columns) = self.boxes.distances, self.parts.shape
        y, x = (8 * torch.arange(count, device=distances.device) + 4 for count in (rows, columns))
        centres = torch.stack(torch.meshgrid(x, y, indexing="xy"))
        # The left and top are negated, so that an intersection is a minimum.
        sides = (distances + torch.cat([-centres, centres])).flatten(2)

        def area(boxes: Tensor) -> Tensor:
            return (boxes[:, :2] + boxes[:, 2:]).clamp(min=0).prod(dim=1, keepdim=True)

        merit = self.boxes.score_logits.sigmoid().flatten(2) ** 3 * area(sides)
        main = sides.take_along_dim(merit.argmax(dim=2, keepdim=True), dim=2)
        shared = area(torch.minimum(sides, main))
        overlap = (shared / (area(sides) + area(main) - shared)).unflatten(2, (rows, columns))
        own = ((F.interpolate(overlap, scale_factor=8.0, mode="bilinear") - 0.25) / 0.1).clamp(0, 1)
        return self.mask * own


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
        self.box_head = _BoxHead(_WIDTHS[1], _WIDTHS[2]) if architecture.instances else None
        self.kind = Kind(channels[-1])

    def logits(self, image: Tensor, maps: list[Tensor]) -> tuple[Tensor, Tensor, Boxes | None]:
        """The mask's logits, the parts' logits and the boxes, from the backbone's maps."""
        levels: list[Tensor] = []
        for level in reversed(range(len(maps))):
            x = self.lateral[level](self.standardise[level](maps[level]))
            if levels:
                x = x + F.interpolate(self.narrow[level](levels[0]), scale_factor=2.0, mode="bilinear")
            levels.insert(0, self.blocks[level](x))
        boxes = None if self.box_head is None else self.box_head(levels[1], levels[2])
        return _snap_to_edges(self.mask_head(levels[0]), image), self.parts_head(levels[1]), boxes

    def segment(self, image: Tensor, maps: list[Tensor] | None = None) -> Segmentation:
        maps = maps or self.backbone(image)
        mask_logits, part_logits, boxes = self.logits(image, maps)
        mask = torch.sigmoid(mask_logits)
        return Segmentation(
            mask, part_logits.softmax(dim=1), self.kind(self.kind.embed(maps[-1], mask)), boxes
        )

    def forward(self, image: Tensor) -> Tensor:
        """`segment` as the one output of a graph: [N, planes, H / 8, W / 8].

        The first 64 planes are the mask, row by row. Then come the parts, the confidence at every position,
        and with instances the four distances and the score.
        """
        mask, parts, confidence, boxes = self.segment(image)
        count, _, rows, columns = parts.shape
        plane = confidence[:, None, None, None].expand(count, 1, rows, columns)
        box_planes = [] if boxes is None else [boxes.distances, boxes.score_logits.sigmoid()]
        return torch.cat([mask.reshape(count, 64, rows, columns), parts, plane, *box_planes], dim=1)


class _BoxHead(nn.Module):
    def __init__(self, fine: int, coarse: int) -> None:
        super().__init__()
        self.context, self.narrow = _Block(coarse), nn.Conv2d(coarse, fine, 1)
        self.block, self.output = _Block(fine), nn.Conv2d(fine, 5, 1)
        nn.init.normal_(self.output.weight, std=0.01)

    def forward(self, fine: Tensor, coarse: Tensor) -> Boxes:
        context = F.interpolate(self.narrow(self.context(coarse)), scale_factor=2.0, mode="bilinear")
        logarithms, score_logits = self.output(self.block(fine + context)).split([4, 1], dim=1)
        return Boxes(_USUAL_DISTANCE * logarithms.clamp(max=4).exp(), score_logits)


class Kind(nn.Module):
    """A one-class classifier, by the nearest prototype of the training subjects (Sun et al., 2022)."""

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
    """Upsamples logits from stride 4. Near an edge, a pixel moves to the side whose colour it has."""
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
