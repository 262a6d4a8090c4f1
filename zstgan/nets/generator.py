"""The content encoder and the generator, which run once for each image."""

from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Architecture
from zstgan.model.layers import Plan
from zstgan.nets.layers import AddParts, AddSketch, build_layer, unit_power
from zstgan.nets.sketch import coverage, growth_prior, in_rings, ring_table, sketch_of

_GROWTH_GAIN = 4.0


class _ContentLayers(nn.Module):
    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.layers = nn.ModuleList(build_layer(layer, 0) for layer in plan.content_encoder)

    def encode(self, content: Tensor) -> Tensor:
        for layer in self.layers:
            content = layer(content, content)  # With no style, only the code's batch size is read.
        return content


# The parameters of `forward` name the inputs of exported graphs, here and in E_v.
class ContentEncoder(_ContentLayers):
    """E_i: encodes an image's content, the part that translation keeps."""

    def forward(self, picture: Tensor) -> Tensor:
        return self.encode(picture)


class SubjectContentEncoder(_ContentLayers):
    """E_i that sees only a subject's sketch."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.is_told_keep = plan.masked

    def forward(self, picture: Tensor, mask: Tensor, keep: Tensor) -> Tensor:
        return self.encode(sketch_of(picture, coverage(mask), keep, self.is_told_keep))


class Painting(NamedTuple):
    image: Tensor
    raw_colours: Tensor
    """Before tanh."""
    mask_logits: Tensor | None
    alpha: Tensor | None = None
    """A subject's alpha: how much of the source its new colours cover."""


class _GeneratorLayers(nn.Module):
    def __init__(self, plan: Plan, architecture: Architecture, custom: nn.Module | None) -> None:
        """`custom` is a user's module. Its plan has no layers, so the content is the image or the sketch."""
        super().__init__()
        self.custom = custom
        self.shuffle, self.masked, self.unit_styles = plan.shuffle, plan.masked, architecture.unit_styles
        widths = (architecture.style_size, *plan.mapping)
        mapping = [nn.Linear(inputs, outputs) for inputs, outputs in pairwise(widths)]
        for linear in mapping:
            nn.init.kaiming_normal_(linear.weight, a=0.2)
        self.mapping = nn.ModuleList(mapping)
        self.layers = nn.ModuleList(build_layer(layer, widths[-1]) for layer in plan.generator)
        if self.shuffle > 1:
            _start_without_a_grid(self.layers[-1], self.shuffle**2)

    def _code_of(self, style: Tensor) -> Tensor:
        code = unit_power(style).to(style.dtype) if self.unit_styles else style
        for linear in self.mapping:
            code = F.leaky_relu(linear(code), 0.2)
        return code

    def _shuffled(self, x: Tensor) -> Tensor:
        return F.pixel_shuffle(x.contiguous(), self.shuffle) if self.shuffle > 1 else x


class Generator(_GeneratorLayers):
    """G: content and a style to an image. A masked plan paints the subject over the source."""

    def paint(self, content: Tensor, style: Tensor, source: Tensor, margin: Tensor | None = None) -> Painting:
        """Runs G. Gradients reach the mask only inside `margin`; elsewhere they would leave it half open."""
        code = self._code_of(style)
        x = content if self.custom is None else self.custom(content, code)
        for layer in self.layers:
            x = layer(x, code)
        x = self._shuffled(x).to(source.dtype)
        if not self.masked:
            return Painting(torch.tanh(x), x, None)
        colours, mask_logits = x.contiguous().split([3, 1], dim=1)
        held = mask_logits.detach()
        mask = torch.sigmoid(held if margin is None else torch.lerp(held, mask_logits, margin))
        source = source.contiguous()
        return Painting(source + mask * (torch.tanh(colours) - source), colours, mask_logits)

    def forward(self, content: Tensor, style: Tensor, source: Tensor) -> Tensor:
        return self.paint(content, style, source).image


class SubjectGenerator(_GeneratorLayers):
    """G that is told where the subject and its parts lie. A masked plan may also paint just outside it."""

    rings: Tensor

    def __init__(self, plan: Plan, architecture: Architecture, custom: nn.Module | None) -> None:
        super().__init__(plan, architecture, custom)
        self.register_buffer("rings", ring_table(architecture.rings, architecture.parts), persistent=False)
        self.keep_projection = None
        if plan.masked and custom is None:
            self.keep_projection = nn.Linear(2, plan.mapping[-1], bias=False)
            nn.init.zeros_(self.keep_projection.weight)

    def paint(
        self,
        content: Tensor,
        style: Tensor,
        source: Tensor,
        cover: Tensor,
        parts: Tensor,
        keep: Tensor,
        sketch: Tensor,
        freedom: Tensor | float = 1.0,
    ) -> Painting:
        """Runs G. With a `freedom` of 0, the outline grows by `growth_prior` alone."""
        code, shares = self._code_of(style), in_rings(parts, cover, keep, self.rings) * F.avg_pool2d(cover, 8)
        x = content if self.custom is None else self.custom(content, code, shares, keep)
        if self.keep_projection is not None:
            code = code + self.keep_projection(4 * torch.cat([keep, F.relu(2 * keep - 1)], dim=1))
        for layer in self.layers:
            if isinstance(layer, AddParts):
                x = layer(x, style, shares)
            elif isinstance(layer, AddSketch):
                x = layer(x, code, sketch)
            else:
                x = layer(x, code)
        x, alpha = self._shuffled(x).to(source.dtype), cover
        if self.masked:
            x, growth = x.split([3, 1], dim=1)
            grown = torch.sigmoid(freedom * _GROWTH_GAIN * growth + growth_prior(cover, keep))
            alpha = cover + (1 - cover) * grown * (keep < 0.5)[:, :, None, None]
        return Painting(source + alpha * (torch.tanh(x) - source), x, None, alpha)

    def forward(
        self, content: Tensor, style: Tensor, source: Tensor, mask: Tensor, parts: Tensor, keep: Tensor
    ) -> Tensor:
        cover = coverage(mask)
        sketch = sketch_of(source, cover, keep, self.masked)
        return self.paint(content, style, source, cover, parts, keep, sketch).image


@torch.no_grad()
def _start_without_a_grid(last: nn.Module, subpixels: int) -> None:
    """Gives a pixel shuffle's subpixels equal initial weights: ICNR (Aitken et al., 2017)."""
    for weight in last.parameters():
        weight.copy_(weight[::subpixels].repeat_interleave(subpixels, dim=0))
