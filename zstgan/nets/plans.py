"""Builds the plan of E_i's and G's layers, which torch and the native engine both run."""

from zstgan.config import Architecture, GeneratorFamily
from zstgan.model.layers import AddParts, AddSketch, AddStyle, Conv, Layer, Plan, Residual, Upsample
from zstgan.nets.sketch import SKETCH_CHANNELS

_MAPPING = (256, 256)


def make_plan(architecture: Architecture) -> Plan:
    plans = {
        GeneratorFamily.PER_SUBJECT: _subject_plan,
        GeneratorFamily.WHOLE_FRAME: _whole_frame_plan,
        GeneratorFamily.PAPER: _paper_plan,
    }
    plan = plans[architecture.family](architecture)
    if architecture.generator is None:
        return plan
    return plan.model_copy(
        update={"content_encoder": (), "generator": (), "mapping": (), "shuffle": 1, "stride": 32}
    )


def _styled_blocks(architecture: Architecture, slope: float) -> list[Layer]:
    channels, adain = 4 * architecture.width, architecture.style_injection == "adain"
    blocks: list[Layer] = [Residual(channels=channels, styled=adain, slope=slope)]
    blocks *= architecture.generator_blocks
    return blocks if adain else [AddStyle(channels=channels), *blocks]


def _light_encoder(architecture: Architecture, inputs: int) -> tuple[Layer, ...]:
    width, slope = architecture.width, 0.2
    return (
        Conv(inputs=inputs, outputs=width // 2, kernel=4, stride=2, normalised=False, slope=slope),
        Conv(inputs=width // 2, outputs=3 * width // 2, kernel=4, stride=2, slope=slope),
        Conv(inputs=3 * width // 2, outputs=4 * width, kernel=4, stride=2, slope=slope),
        *[Residual(channels=4 * width, slope=slope)] * architecture.content_blocks,
    )


def _subject_plan(architecture: Architecture) -> Plan:
    """No norm follows the residual blocks, so that the parts' colours reach the image as they are."""
    width, slope = architecture.width, 0.2
    parts = AddParts(channels=4 * width, parts=architecture.parts, part_size=architecture.part_size)

    def styled(inputs: int, outputs: int) -> Conv:
        return Conv(inputs=inputs, outputs=outputs, normalised=False, styled=True, slope=slope)

    return Plan(
        content_encoder=_light_encoder(architecture, SKETCH_CHANNELS),
        generator=(
            parts,
            *_styled_blocks(architecture, slope),
            parts,
            Upsample(),
            styled(4 * width, 2 * width),
            styled(2 * width, width),
            Upsample(),
            AddSketch(branch=styled(SKETCH_CHANNELS, width).model_copy(update={"kernel": 4, "stride": 2})),
            styled(width, width),
            Conv(inputs=width, outputs=16 if architecture.grows else 12, normalised=False, slope=1.0),
        ),
        mapping=_MAPPING,
        shuffle=2,
        masked=architecture.grows,
        stride=32,
        sketched=True,
    )


def _whole_frame_plan(architecture: Architecture) -> Plan:
    """Nearly all the work is done at an eighth of the image's side, and none at full size."""
    width, slope = architecture.width, 0.2
    return Plan(
        content_encoder=_light_encoder(architecture, 3),
        generator=(
            *_styled_blocks(architecture, slope),
            Upsample(),
            Conv(inputs=4 * width, outputs=2 * width, styled=True, slope=slope),
            Conv(inputs=2 * width, outputs=width, normalised=False, styled=True, slope=slope),
            Upsample(),
            Conv(inputs=width, outputs=width, normalised=False, styled=True, slope=slope),
            Conv(inputs=width, outputs=16, normalised=False, slope=1.0),
        ),
        mapping=_MAPPING,
        shuffle=2,
        masked=True,
        stride=8,
    )


def _paper_plan(architecture: Architecture) -> Plan:
    width = architecture.width
    return Plan(
        content_encoder=(
            Conv(inputs=3, outputs=width, kernel=7),
            Conv(inputs=width, outputs=2 * width, kernel=4, stride=2),
            Conv(inputs=2 * width, outputs=4 * width, kernel=4, stride=2),
            *[Residual(channels=4 * width)] * architecture.content_blocks,
        ),
        generator=(
            *_styled_blocks(architecture, 0.0),
            # An added style is a constant per channel, which normalising here would remove.
            Conv(inputs=4 * width, outputs=2 * width, stride=2, transposed=True, normalised=False),
            Conv(inputs=2 * width, outputs=width, stride=2, transposed=True, normalised=False),
            Conv(inputs=width, outputs=3, kernel=7, normalised=False, slope=1.0),
        ),
        mapping=_MAPPING if architecture.style_injection == "adain" else (),
        shuffle=1,
        masked=False,
        stride=4,
    )
