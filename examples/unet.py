"""A small U-Net (Ronneberger et al., 2015) as a custom generator, for any preset. See unet.toml."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Architecture


class Block(nn.Module):
    """A convolution whose channels the style scales and shifts."""

    def __init__(self, inputs: int, outputs: int, code_size: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
        self.modulation = nn.Linear(code_size, 2 * outputs)

    def forward(self, x: Tensor, code: Tensor) -> Tensor:
        scale, shift = self.modulation(code)[:, :, None, None].chunk(2, dim=1)
        return F.leaky_relu(self.conv(x) * (1 + scale) + shift, 0.2)


class UNet(nn.Module):
    def __init__(self, architecture: Architecture, inputs: int, outputs: int) -> None:
        super().__init__()
        widths = [architecture.width * factor // 2 for factor in (1, 2, 4, 8)]
        code_size = architecture.style_size + architecture.finds_subjects  # `keep` joins the style.
        self.first = Block(inputs, widths[0], code_size)
        self.down = nn.ModuleList(Block(fine, coarse, code_size, 2) for fine, coarse in pairwise(widths))
        self.parts = nn.Conv2d(architecture.parts, widths[-1], 1) if architecture.finds_subjects else None
        self.up = nn.ModuleList(Block(fine + coarse, fine, code_size) for fine, coarse in pairwise(widths))
        self.last = nn.Conv2d(widths[0], outputs, 3, padding=1)

    def forward(
        self, x: Tensor, style: Tensor, parts: Tensor | None = None, keep: Tensor | None = None
    ) -> Tensor:
        code = style if keep is None else torch.cat([style, keep], dim=1)
        x, skips = self.first(x, code), []
        for block in self.down:
            skips.append(x)
            x = block(x, code)
        if self.parts is not None:
            x = x + self.parts(parts)
        for block in reversed(self.up):
            x = F.interpolate(x, scale_factor=2.0, mode="bilinear")
            x = block(torch.cat([x, skips.pop()], dim=1), code)
        return self.last(x)
