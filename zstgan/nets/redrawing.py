"""Wraps the networks to take and return uint8 pixels, so that a GPU does the conversion."""

import torch
from torch import Tensor, nn

from zstgan.nets.devices import pixels_of, signal_of
from zstgan.nets.generator import SubjectContentEncoder, SubjectGenerator
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.sketch import coverage, sketch_of

Subject = tuple[Tensor, ...]
"""The networks' inputs beside an image: its mask, parts and `keep`. Empty for a model with no segmenter."""


class Redrawer(nn.Module):
    """E_i and G. A subclass's `forward` is the `redraw` graph."""

    def __init__(self, content_encoder: nn.Module, generator: nn.Module) -> None:
        super().__init__()
        self.content_encoder, self.generator = content_encoder, generator

    def in_styles(self, source: Tensor, styles: Tensor, subject: Subject) -> Tensor:
        """Draws `source`, a batch of one image from -1 to 1, in each style."""

        def for_each(x: Tensor) -> Tensor:
            return x.expand(len(styles), *x.shape[1:])

        content = self.content_encoder(source, *subject[::2])  # It takes no parts.
        content = for_each(content).contiguous(memory_format=torch.channels_last)
        results: Tensor = self.generator(content, styles, *map(for_each, (source, *subject)))
        return results


class FrameRedrawer(Redrawer):
    """[N, H, W, 3] pixels and a style for each to [N, H, W, 3] pixels."""

    def forward(self, pixels: Tensor, style: Tensor) -> Tensor:
        source = signal_of(pixels)
        return pixels_of(self.generator(self.content_encoder(source), style, source))


class SubjectRedrawer(Redrawer):
    """The same for crops. A generator that may grow the outline gives its alpha as a fourth channel."""

    content_encoder: SubjectContentEncoder
    generator: SubjectGenerator

    def forward(self, pixels: Tensor, style: Tensor, mask: Tensor, parts: Tensor, keep: Tensor) -> Tensor:
        source, cover = signal_of(pixels), coverage(mask)
        sketch = sketch_of(source, cover, keep, self.generator.masked)
        content = self.content_encoder.encode(sketch)
        image, _, _, alpha = self.generator.paint(content, style, source, cover, parts, keep, sketch)
        assert alpha is not None
        return pixels_of(torch.cat([image, 2 * alpha - 1], dim=1) if self.generator.masked else image)


class PixelSegmenter(nn.Module):
    def __init__(self, segmenter: Segmenter) -> None:
        super().__init__()
        self.segmenter = segmenter

    def forward(self, pixels: Tensor) -> Tensor:
        packed: Tensor = self.segmenter(signal_of(pixels))
        return packed
