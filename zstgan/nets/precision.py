"""fp16 for convolutions. Inputs, outputs, statistics, the sketch and the segmenter's edges stay in fp32.

The instance norm widens by itself. Everything else that needs fp32 lies outside the parts that are converted.
"""

from typing import Any

from torch import Tensor, nn

from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.generator import SubjectContentEncoder, SubjectGenerator
from zstgan.nets.redrawing import PixelSegmenter, Redrawer
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.visual import ConvolutionalEncoder, StatisticsEncoder


def in_half(network: nn.Module) -> nn.Module:
    """Changes `network` itself."""
    for run in _runs(network):
        for part in run:
            part.half().register_forward_pre_hook(lambda _, inputs: tuple(x.half() for x in inputs))
        run[-1].register_forward_hook(lambda _, __, output: _widen(output))
    return network


def _runs(network: nn.Module) -> list[list[nn.Module]]:
    """The parts to convert. Those of one run follow one another, with no fp32 between them."""
    match network:
        case Redrawer() | PixelSegmenter():
            return [run for part in network.children() for run in _runs(part)]
        case Segmenter():
            own = [layer for name, layer in network.named_modules() if not name.startswith("backbone")]
            convolutions: list[nn.Module] = [layer for layer in own if isinstance(layer, nn.Conv2d)]
            return [[part] for part in (network.backbone.network, *convolutions)]
        case StatisticsEncoder():
            return [[network.backbone.network]]
        case SubjectContentEncoder() | SubjectGenerator():
            return [list(network.layers)]
        case ConvolutionalEncoder() | AttributeEncoder():
            return [[network.layers]]
    return [[network]]


def _widen(output: Any) -> Any:
    return output.float() if isinstance(output, Tensor) else [tensor.float() for tensor in output]
