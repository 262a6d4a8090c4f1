"""The segmenter's losses: masks, parts, and each foreground cell's box as in FCOS (Tian et al., 2019)."""

import torch
import torch.nn.functional as F
from torch import Tensor

_MOST_IDS = 256
"""In one scene. Counting them would make the CPU wait for the GPU."""


def mask_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Cross-entropy that weighs the pixels which are still wrong more, since most are easy."""
    weights = 1 + 2 * (logits.detach().sigmoid() - mask).abs()
    return F.binary_cross_entropy_with_logits(logits, mask, weights)


def part_loss(logits: Tensor, parts: Tensor, mask: Tensor) -> Tensor:
    wanted = (F.avg_pool2d(mask, 8) + 0.02) * parts
    return -(wanted * logits.log_softmax(dim=1)).sum() / (wanted.sum() + 1)


def box_loss(distances: Tensor, score_logits: Tensor, ids: Tensor) -> Tensor:
    """A cell predicts its instance's box, and how well that box fits. Negative ids are skipped."""
    wanted, areas = _distances_to_sides(ids)
    cell_ids = ids[:, 4::8, 4::8]
    # Halfway between counting every cell and every instance once.
    weights = (cell_ids > 0) * (areas / 64 + 1).rsqrt()
    shared = _area(torch.minimum(distances, wanted))
    overlap = shared / (_area(distances) + _area(wanted) - shared)
    errors = 1 - overlap + 0.3 * (distances / wanted).log().abs().mean(dim=1)
    known = (cell_ids >= 0) * (1 + 8 * weights)
    score = F.binary_cross_entropy_with_logits(score_logits[:, 0], overlap.detach() * (cell_ids > 0), known)
    return (weights * errors).sum() / (weights.sum() + 1) + score


def _area(distances: Tensor) -> Tensor:
    left, top, right, bottom = distances.unbind(1)
    return (left + right) * (top + bottom)


def _distances_to_sides(ids: Tensor) -> tuple[Tensor, Tensor]:
    """From each cell's centre to the left, top, right and bottom of its instance's box; and its area."""
    ids = ids.clamp(min=0)
    axis = torch.arange(0, ids.shape[1], 2, device=ids.device, dtype=torch.float32)
    x, y = torch.meshgrid(axis, axis, indexing="xy")
    every, cells = ids[:, ::2, ::2].flatten(1), ids[:, 4::8, 4::8]

    def per_instance(values: Tensor, reduce: str) -> Tensor:
        table = values.new_zeros(len(ids), _MOST_IDS)
        table.scatter_reduce_(1, every, values.flatten().expand_as(every), reduce, include_self=False)
        return table.gather(1, cells.flatten(1)).view_as(cells)

    sides = [per_instance(place, "amax") + 1.5 - place[2::4, 2::4] for place in (-x, -y, x, y)]
    return torch.stack(sides, dim=1), per_instance(torch.full_like(x, 4), "sum")
