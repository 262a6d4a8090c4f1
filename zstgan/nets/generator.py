"""The two networks that run once for each picture."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.layers import Context, build_layer, unit_power


class ContentEncoder(nn.Module):
    """E_i: what a picture keeps when its class changes."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.layers = nn.ModuleList(build_layer(layer, 0) for layer in plan.content_encoder)

    def forward(self, picture: Tensor) -> Tensor:
        context = Context(code=picture[:, :, 0, 0], source=picture)  # Only the code's batch size is read.
        content = picture
        for layer in self.layers:
            content = layer(content, context)
        return content


class Painting(NamedTuple):
    picture: Tensor
    mask_logits: Tensor | None


class Generator(nn.Module):
    """G: content and a style to a picture. A masked plan paints the subject over the source."""

    def __init__(self, plan: Plan, architecture: Architecture) -> None:
        super().__init__()
        self.shuffle, self.masked, self.unit_styles = plan.shuffle, plan.masked, architecture.unit_styles
        widths = (architecture.style_size, *plan.mapping)
        mapping = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
        for linear in mapping:
            nn.init.kaiming_normal_(linear.weight, a=0.2)
        self.mapping = nn.ModuleList(mapping)
        self.layers = nn.ModuleList(build_layer(layer, widths[-1]) for layer in plan.generator)

    def paint(self, content: Tensor, style: Tensor, source: Tensor) -> Painting:
        code = unit_power(style).to(style.dtype) if self.unit_styles else style
        for linear in self.mapping:
            code = F.leaky_relu(linear(code), 0.2)
        x, context = content, Context(code, source)
        for layer in self.layers:
            x = layer(x, context)
        x = (F.pixel_shuffle(x, self.shuffle) if self.shuffle > 1 else x).to(source.dtype)
        if not self.masked:
            return Painting(torch.tanh(x), None)
        colours, mask_logits = x.contiguous().split([3, 1], dim=1)
        return Painting(source + torch.sigmoid(mask_logits) * (torch.tanh(colours) - source), mask_logits)

    def forward(self, content: Tensor, style: Tensor, source: Tensor) -> Tensor:
        return self.paint(content, style, source).picture
