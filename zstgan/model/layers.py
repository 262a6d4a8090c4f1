"""The content encoder and the generator as plain data, for torch and the native engine to build from.

Layer `i` of a list keeps its weights under `<network>.layers.<i>.`.
"""

from typing import Annotated, Literal

from pydantic import Field

from zstgan.config import Record


class Conv(Record):
    """Convolution, instance norm if `normalised`, a scale and shift per channel, then leaky ReLU.

    Padding is (kernel - 1) // 2 zeros. The scale and shift come from the style if `styled`; otherwise a
    normalised layer has its own, and any other has a bias.
    """

    kind: Literal["conv"] = "conv"
    inputs: int
    outputs: int
    kernel: int = 3
    stride: int = 1
    transposed: bool = False
    normalised: bool = True
    styled: bool = False
    slope: float = 0.0
    """Of the activation below zero: 0 is ReLU, 1 is none."""


class Residual(Record):
    """Two normalised 3x3 convolutions with an activation between them, added to their input."""

    kind: Literal["residual"] = "residual"
    channels: int
    styled: bool = False
    slope: float = 0.0


class Upsample(Record):
    """Bilinear, by two, with pixel centres aligned."""

    kind: Literal["upsample"] = "upsample"


class AddStyle(Record):
    """Adds a projection of the style to every position."""

    kind: Literal["add_style"] = "add_style"
    channels: int


Layer = Annotated[Conv | Residual | Upsample | AddStyle, Field(discriminator="kind")]


class Plan(Record):
    content_encoder: tuple[Layer, ...]
    generator: tuple[Layer, ...]
    mapping: tuple[int, ...]
    """Widths of the linear layers, each with leaky ReLU 0.2, that a style passes before any layer uses it."""
    shuffle: int
    """The pixel shuffle that follows the last layer. Then tanh gives the colours."""
    masked: bool
    """Whether a fourth channel, through a sigmoid, says how much of the source the colours cover."""
    stride: int
    """Heights and widths must be multiples of this."""
