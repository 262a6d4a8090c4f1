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
    """The activation's slope below zero: 0 is ReLU, 1 is none."""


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


class AddParts(Record):
    """Adds each part's style to the positions where that part lies. It runs at stride 8.

    The last `parts` x `part_size` values of the style, before the mapping, are a table with a row for each
    part. A part's vector is `table @ weight.T + bias`, with a bias for each part. A position adds those
    vectors by its shares of the parts, times the mean of the coverage over its 8 x 8 pixels.
    """

    kind: Literal["add_parts"] = "add_parts"
    channels: int
    parts: int
    part_size: int


class AddSketch(Record):
    """Adds a convolution of the sketch, which has the fine edges that the content lacks."""

    kind: Literal["add_sketch"] = "add_sketch"
    branch: Conv


Layer = Annotated[Conv | Residual | Upsample | AddStyle | AddParts | AddSketch, Field(discriminator="kind")]


class Plan(Record):
    content_encoder: tuple[Layer, ...]
    generator: tuple[Layer, ...]
    """Empty, like `content_encoder` and `mapping`, for a custom generator."""
    mapping: tuple[int, ...]
    """Widths of the linear layers, each with leaky ReLU 0.2, that a style passes before any layer uses it."""
    shuffle: int
    """The pixel shuffle that follows the last layer. Then tanh gives the colours."""
    masked: bool
    """Whether a fourth channel, through a sigmoid, says how much of the source the colours cover.

    In a sketched plan it only adds to the coverage, and `keep` is projected onto the mapped style.
    """
    stride: int
    """Heights and widths must be multiples of this."""
    sketched: bool = False
    """Whether E_i takes a subject's sketch in place of the image, and the colours go in its coverage."""
