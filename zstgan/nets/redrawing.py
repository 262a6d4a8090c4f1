"""Wraps the networks to take and return uint8 pixels, so that a GPU does the conversion."""

import torch
from torch import Tensor, nn

from zstgan.model.folder import ModelFolder
from zstgan.nets import weights
from zstgan.nets.devices import pixels_of, signal_of
from zstgan.nets.generator import ContentEncoder, Generator, SubjectContentEncoder, SubjectGenerator
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.sketch import coverage, sketch_of


class FrameRedrawer(nn.Module):
    """[N, H, W, 3] pixels and a style for each to [N, H, W, 3] pixels."""

    def __init__(self, content_encoder: ContentEncoder, generator: Generator) -> None:
        super().__init__()
        self.content_encoder, self.generator = content_encoder, generator

    def forward(self, pixels: Tensor, style: Tensor) -> Tensor:
        source = signal_of(pixels)
        return pixels_of(self.generator(self.content_encoder(source), style, source))


class SubjectRedrawer(nn.Module):
    """The same for crops. A generator that may grow the outline gives its alpha as a fourth channel."""

    def __init__(self, content_encoder: SubjectContentEncoder, generator: SubjectGenerator) -> None:
        super().__init__()
        self.content_encoder, self.generator = content_encoder, generator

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


def as_redrawer(content_encoder: nn.Module, generator: nn.Module) -> nn.Module:
    redrawer = SubjectRedrawer if isinstance(generator, SubjectGenerator) else FrameRedrawer
    return redrawer(content_encoder, generator).eval()  # type: ignore[arg-type]


def load_redrawer(model: ModelFolder) -> nn.Module:
    return as_redrawer(weights.load_content_encoder(model), weights.load_generator(model))


def load_pixel_segmenter(model: ModelFolder) -> nn.Module:
    return PixelSegmenter(weights.load_segmenter(model)).eval()
