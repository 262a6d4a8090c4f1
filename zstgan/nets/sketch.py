"""The sketch, which is the per-subject networks' input: a source without its subject's colours.

The native engine has a twin of this file.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

SKETCH_CHANNELS = 6

_DEEP_MARK = 1.2
_RINGS_REACH = 1.2  # radii


def coverage(mask: Tensor) -> Tensor:
    """The mask, dilated by a pixel so that no rim of the old colours stays."""
    return _box(F.max_pool2d(((mask - 0.25) / 0.4).clamp(0, 1), 3, 1, 1))


def nearness(cover: Tensor) -> Tensor:
    """The blurred coverage: 0.5 on a straight outline, 0.25 at 10 pixels outside, and 0 from 32 on."""
    return _blur(cover, 16)


def shading_of(image: Tensor, cover: Tensor) -> tuple[Tensor, Tensor]:
    """Two bands of the subject's log brightness, fine and broad, each scaled to its local strength."""
    tone, bands = (image.mean(dim=1, keepdim=True) * 0.5 + 0.62).log(), []
    nearby = nearness(cover) + 1e-3
    for factor in (2, 8):
        smooth = _blur(tone * cover, factor) / (_blur(cover, factor) + 1e-3)
        band, tone = (tone - smooth) * cover, smooth
        bands.append(band * torch.rsqrt(_blur(band * band, 16) / nearby + 0.005))
    return bands[0], bands[1]


def growth_prior(cover: Tensor, keep: Tensor) -> Tensor:
    """Logits of painting outside the subject: even odds 10 pixels out at a `keep` of 0, and less above."""
    nearby = ((nearness(cover) - 0.03).clamp(min=1e-4) / 0.22).log()
    return (8 * nearby).clamp(max=2) - 16 * keep[:, :, None, None]


def sketch_of(image: Tensor, cover: Tensor, keep: Tensor, is_told_keep: bool) -> Tensor:
    """The subject's shading, the background and the coverage.

    `keep` is [N, 1]: how much of the shading stays. At 0 only deep narrow marks do, such as an eye. A
    generator that is told `keep` gets all of the shading from one half up.
    """
    keep = (2 * keep).clamp(max=1) if is_told_keep else keep
    (fine, broad), keep = shading_of(image, cover), keep[:, :, None, None]
    fine = keep * fine + (1 - keep) * (fine + _DEEP_MARK).clamp(max=0)
    sketch = torch.cat([fine, keep * keep * broad, image * (1 - cover), cover * 2 - 1], dim=1)
    return sketch.contiguous(memory_format=torch.channels_last)


def ring_table(rings: tuple[tuple[int, ...], ...], parts: int) -> Tensor:
    """[rings, parts]: each ring's shares of the parts."""
    shares = [[ring.count(part) / len(ring) for part in range(parts)] for ring in rings]
    return torch.tensor(shares).view(-1, parts)


def in_rings(parts: Tensor, cover: Tensor, keep: Tensor, table: Tensor) -> Tensor:
    """Below a `keep` of one half, moves the parts to rings in the ellipse of the coverage's moments."""
    if table.shape[0] == 0:
        return parts
    weights = F.avg_pool2d(cover, 8) + 1e-5
    weights = weights / weights.sum(dim=(2, 3), keepdim=True)
    x, y = (torch.ones_like(weights).cumsum(axis) / 32 for axis in (3, 2))
    x, y = x - _total(weights * x), y - _total(weights * y)
    xx, xy, yy = _total(weights * x * x) + 2e-4, _total(weights * x * y), _total(weights * y * y) + 2e-4
    slope = xy / xx
    radius = (x * x / xx + (y - slope * x).square() / (yy - slope * xy)).sqrt() / 2
    place = (radius * (table.shape[0] / _RINGS_REACH) - 0.5).clamp(0, table.shape[0] - 1)
    numbers = torch.ones_like(table[:, :1, None]).cumsum(0) - 1
    rings = F.conv2d(F.relu(1 - (place - numbers).abs()), table.t()[:, :, None, None])
    return parts + F.relu(1 - 2 * keep[:, :, None, None]) * (rings - parts)


def _total(x: Tensor) -> Tensor:
    return x.sum(dim=(2, 3), keepdim=True)


def _box(x: Tensor) -> Tensor:
    return F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)


def _blur(x: Tensor, factor: int) -> Tensor:
    return F.interpolate(_box(F.avg_pool2d(x, factor)), scale_factor=float(factor), mode="bilinear")
