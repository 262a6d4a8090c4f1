"""Typed, validated recipes, and the presets."""

import tomllib
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from zstgan.errors import ZstganError, first_problem


class Record(BaseModel):
    """Immutable, and strict about names, so that a misspelt setting is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Pretrained(Record):
    """Frozen third-party weights."""

    source: str
    """A Hugging Face repository, or a local folder with the same files."""
    revision: str | None = None


MOBILENET = Pretrained(
    source="timm/mobilenetv3_large_100.ra_in1k", revision="96f46a1c52932f27492dff66c72378eb99b443a7"
)
DEIT = Pretrained(
    source="timm/deit_tiny_patch16_224.fb_in1k", revision="80e968688553f219e4a86f940ed945a23709c16f"
)
DINOV2 = Pretrained(
    source="timm/vit_small_patch14_dinov2.lvd142m", revision="4610ca143709d58a633b6397a74412c2c3842454"
)
RESNET = Pretrained(source="timm/resnet18.a1_in1k", revision="491b427b45c94c7fb0e78b5474cc919aff584bbf")
MINILM = Pretrained(source="Xenova/all-MiniLM-L6-v2", revision="751bff37182d3f1213fa05d7196b954e230abad9")


class GeneratorFamily(StrEnum):
    """Which layers E_i and G have. The values are what configs, manifests and checkpoints store."""

    PER_SUBJECT = "subject"
    """Redraws a crop around each subject that a segmenter finds. The `edge` preset."""
    WHOLE_FRAME = "edge"
    """A light network on the whole frame. The `small` preset."""
    PAPER = "paper"
    """The paper's network, also on the whole frame."""


class Architecture(Record):
    """The shape of the seven networks. The defaults are the `small` preset."""

    size: int = Field(128, ge=32, le=1024, multiple_of=32)
    """Side of the training images, in pixels."""
    family: GeneratorFamily = GeneratorFamily.WHOLE_FRAME
    generator: str | None = Field(None, pattern=r"^.+:\w+$")
    """A custom `nn.Module` in place of E_i's and G's layers: `path/file.py:Class` or `module:Class`."""
    width: int = Field(32, ge=4, multiple_of=4)
    """Channels of the outermost layers; the residual blocks have four times as many."""
    content_blocks: NonNegativeInt = 1
    generator_blocks: PositiveInt = 3
    style_injection: Literal["adain", "add"] = "adain"
    style_size: int = Field(128, ge=2)
    unit_styles: bool = True
    """Scale styles to unit power, so that a blend or a vague caption is as vivid as one example."""
    domain_codes: bool = False
    """StarGAN: a style is a class's one-hot code, E_v and D_d classify, and every class is trained on."""
    noise_size: PositiveInt = 32
    hidden_width: PositiveInt = 512
    """Width of E_a and D_s."""
    backbone: Pretrained | None = MOBILENET
    """The timm model under E_v. With none, E_v is the paper's convolutions, trained from scratch."""
    guide: Pretrained = DEIT
    """The feature network: a timm vision transformer that teaches the segmenter and gives a loss."""
    guide_depths: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((1 / 2, 5 / 6), min_length=1)
    """The depths of its feature maps, as shares of its blocks. A classifier's last blocks lose position."""
    critic: Literal["projected", "patch"] = "projected"
    """D_d: heads on the backbone under hinge loss, or the paper's PatchGAN under WGAN-GP."""
    critic_width: PositiveInt = 64
    sentence_encoder: Pretrained = MINILM
    reads_words: bool = False
    """Teach a word encoder the captions, in place of their sentence embeddings and of stage 1."""
    parts: PositiveInt = 24
    """The number of parts, such as a crown or a petal's rim. From here on, for the per-subject family."""
    part_size: int = Field(12, ge=3)
    """Values for each part, at the end of the style: its colour, then its texture."""
    margin: float = Field(1.25, ge=1, le=2)
    """The side of a subject's crop, over the longer side of its box."""
    keep: float = Field(0.5, ge=0, le=1)
    """The default of `--keep`, for a class or an example."""
    instances: bool = False
    """Whether the segmenter tells touching subjects apart. If not, each connected region is one."""
    grows: bool = False
    """Whether G is told `keep`, and below one half may grow the outline through an alpha output."""
    kept_parts: tuple[NonNegativeInt, ...] = ()
    """Parts that keep the photo's outline and detail at every `keep`, such as a face or feet. The first is
    searched for a bill."""
    accent_parts: tuple[NonNegativeInt, ...] = ()
    """Other parts that keep a contrasting colour at a `keep` of 1, unless the target gives them their own."""
    rings: tuple[Annotated[tuple[NonNegativeInt, ...], Field(min_length=1)], ...] = ()
    """For round subjects: the parts that lie in each ring, from the centre to the rim. At a `keep` of 0 they
    replace the source's own layout, which may have several centres or none."""

    @property
    def finds_subjects(self) -> bool:
        return self.family is GeneratorFamily.PER_SUBJECT

    @property
    def subject_inputs(self) -> tuple[str, ...]:
        """The names of the `redraw` graph's inputs beside the pixels and the style."""
        return ("mask", "parts", "keep") if self.finds_subjects else ()

    @property
    def part_values(self) -> int:
        """How many of a style's values belong to its parts."""
        return self.parts * self.part_size if self.finds_subjects else 0

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.style_size < self.part_values + 8 and not self.domain_codes:
            raise ValueError(f"style_size must be at least {self.part_values + 8}")
        if self.finds_subjects and (self.critic != "projected" or self.domain_codes or self.unit_styles):
            raise ValueError(
                "the per-subject family needs the projected critic, no domain codes and no unit styles"
            )
        if any(part >= self.parts for part in chain(self.kept_parts, self.accent_parts, *self.rings)):
            raise ValueError(f"parts are numbered from 0 to {self.parts - 1}")
        if self.backbone is None and (
            self.critic == "projected" or self.family is GeneratorFamily.WHOLE_FRAME
        ):
            raise ValueError("the whole-frame family and the projected critic need a backbone")
        if self.reads_words and self.backbone is None:
            raise ValueError("the word encoder needs a backbone, whose styles it learns to predict")
        if self.critic == "patch" and self.size.bit_count() != 1:
            raise ValueError("the patch critic needs a size that is a power of two")
        return self


class StageRecipe(Record):
    steps: PositiveInt
    """Critic steps."""
    batch_size: int = Field(ge=2)
    learning_rate: PositiveFloat
    critic_learning_rate: PositiveFloat
    betas: tuple[float, float] = (0.5, 0.99)
    critic_betas: tuple[float, float] = (0.0, 0.99)
    critic_steps: PositiveInt = 1
    """Critic steps for each step of the networks that it judges."""
    decay_from: float = Field(0.5, ge=0, le=1)
    """The share of the stage after which learning rates fall linearly to zero."""
    decay_every: PositiveInt = 1
    warm_up_steps: PositiveInt = 1
    penalty_weight: NonNegativeFloat = 10.0


class AlignRecipe(StageRecipe):
    """Stage 1: E_v and E_a learn one style space."""

    steps: PositiveInt = 1500
    batch_size: int = Field(128, ge=2)
    learning_rate: PositiveFloat = 3e-4
    critic_learning_rate: PositiveFloat = 1e-3
    visual_learning_rate: NonNegativeFloat = 2e-6
    """E_v's own rate. Zero freezes it, which makes this stage f-CLSWGAN."""
    critic_steps: PositiveInt = 3
    classify_only: float = Field(0.05, ge=0, lt=1)
    """The share of the stage, at its start, that trains on the classification loss alone."""
    class_weight: NonNegativeFloat = 1.0
    """lambda_c."""
    anchor_weight: NonNegativeFloat = 30.0
    """Weight of the regression of E_a(a, 0) on E_v(x). Without it, colours drift in a short stage."""
    anchor_gain: PositiveFloat = 1.0
    """Scales that regression's target. A mean of styles is washed out, unless styles have unit power."""
    mean_share: float = Field(0.3, ge=0, le=1)
    """The share of a batch whose descriptions are moved most of the way to their class's mean."""
    attribute_noise: NonNegativeFloat = 1.2
    """Scale of the noise added to per-class descriptions, which E_a would otherwise memorise."""
    time_share: float = Field(0.08, gt=0, lt=1)
    """The largest share of a time budget that this stage may take."""


class TranslateRecipe(StageRecipe):
    """Stage 2: E_i and G learn to redraw."""

    steps: PositiveInt = 10_000
    batch_size: int = Field(8, ge=2)
    learning_rate: PositiveFloat = 1e-3
    critic_learning_rate: PositiveFloat = 1e-3
    adversarial_weight: NonNegativeFloat = 0.6
    style_weight: NonNegativeFloat = 12.0
    """lambda_m. With domain codes it weighs a cross-entropy, as StarGAN's lambda_cls does."""
    reconstruction_weight: NonNegativeFloat = 1.5
    """lambda_r."""
    parts_weight: NonNegativeFloat = 40.0
    """Weight of patch matching with the target, on the backbone's features. Needs the projected critic."""
    guide_weight: NonNegativeFloat = 40.0
    """Weight of the same loss on the feature network. This term and the next need the projected critic."""
    guide_mean_share: NonNegativeFloat = 0.5
    """Relative weight of matching the feature network's mean over the subject."""
    traits_weight: NonNegativeFloat = 20.0
    """Weight of matching the target's feature statistics, with variation within a class damped."""
    layout_weight: NonNegativeFloat = 20.0
    layout_kept: float = Field(0.54, ge=0, le=1)
    """The target correlation with the source's edges. In the per-subject family, at a `keep` of one half."""
    saturation_weight: NonNegativeFloat = 10.0
    """Keeps colours off the flat ends of tanh, where a wrong one has no gradient to bring it back."""
    grid_weight: NonNegativeFloat = 10.0
    """Weight of the penalty on a pixel shuffle's chequer pattern, which the other terms do not see."""
    mask_weight: NonNegativeFloat = 10.0
    """Weight of the loss that holds the whole-frame generator's mask to the foreground."""
    margin_from: NonNegativeInt = 1500
    """The step from which that mask may reach past the subject. Sooner, G would learn only a tint."""
    self_share: float = Field(0.25, gt=0, le=1)
    """The share of a batch that is also redrawn in its own style."""
    cross_share: float = Field(0.5, gt=0, le=1)
    """The share of a batch that is translated back, once in `cross_every` generator steps."""
    cross_every: PositiveInt = 4
    muon: bool = False
    """Train E_i's and G's hidden convolutions with Muon in place of Adam."""
    paired_share: float = Field(0.0, ge=0, le=1)
    """The share of the stage, at its start, that only redraws subjects in their own style."""
    described_share: float = Field(0.0, ge=0, le=0.5)
    """The share of the per-subject family's targets that are descriptions."""
    perceptual_weight: NonNegativeFloat = 0.0
    """Weight of self-reconstruction on the backbone's features, in the per-subject family."""
    colour_weight: NonNegativeFloat = 0.0
    """Weight of the parts' mean colours at a `keep` of 1. From here on, for the per-subject family."""
    between_share: float = Field(0.25, ge=0, le=1)
    """The share of a batch that is drawn at a `keep` between the ends. The rest is drawn at 0."""
    growth: float = Field(0.0, ge=0, le=1)
    """How much of a band round the outline G must paint at a `keep` of 0. It may paint more."""
    average_half_life: PositiveInt = 300
    """Half-life of the EMA of the weights, in generator steps. A model folder gets that EMA."""


class Recipe(Record):
    """A new setting's default must leave training as it was, since older checkpoints resume with it."""

    architecture: Architecture = Architecture()
    align: AlignRecipe = AlignRecipe()
    translate: TranslateRecipe = TranslateRecipe()
    held_out_share: float = Field(0.1, ge=0, lt=1)
    """The share of each seen class that training never sees."""
    captions_per_picture: PositiveInt = 10
    subject_steps: NonNegativeInt = 600
    """Steps for which the subject segmenter learns."""
    word_steps: PositiveInt = 3000
    """The most steps for which the word encoder learns."""
    teacher_pictures: PositiveInt = 2400
    """The number of images that the teacher labels for the segmenter."""
    outline_teacher: Pretrained | None = None
    """A SAM 2 model that corrects those images' outlines. It needs the extra [sam]."""
    group_photos: str | None = None
    """A folder of photos of groups, such as bouquets. The outline teacher labels them for the segmenter."""
    missed_share: float = Field(0.015, ge=0, lt=1)
    """The share of a new class's subjects that the segmenter may refuse. Less lets in more other things."""
    kind_of_subject: Literal["auto", "same", "other"] = "auto"
    """Whether the data shows the `init` model's kind of subject. `auto` asks its segmenter, or is `same`."""
    continues: bool = False
    """Go on training the model to start from, on its own data. Its styles stay valid, and its segmenter and
    generator learn at full rate, in this recipe's architecture."""
    stores_fp16: bool = False
    """Halves the model folder's size."""
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    """The precision of stage 2's convolutions. `auto` takes bf16 where the hardware has it."""

    @model_validator(mode="after")
    def _groups_have_teachers(self) -> Self:
        if self.group_photos is not None and not (self.continues and self.outline_teacher):
            raise ValueError("group_photos needs an outline_teacher, and a model that the run continues")
        return self


_PAPER_ADAM: dict[str, Any] = {
    "batch_size": 8,
    "learning_rate": 1e-4,
    "critic_learning_rate": 1e-4,
    "betas": (0.5, 0.999),
    "critic_betas": (0.5, 0.999),
    "critic_steps": 5,
    "decay_every": 1000,
}

PRESETS = {
    "edge": Recipe(
        architecture=Architecture(
            size=256,
            family=GeneratorFamily.PER_SUBJECT,
            content_blocks=0,
            style_size=416,
            unit_styles=False,
            guide=DINOV2,
            guide_depths=(1 / 2, 1),
            reads_words=True,
            instances=True,
            grows=True,
        ),
        align=AlignRecipe(anchor_gain=1.4),
        translate=TranslateRecipe(
            batch_size=4,
            learning_rate=1.5e-3,
            warm_up_steps=30,
            muon=True,
            paired_share=0.03,
            described_share=0.25,
            adversarial_weight=0.4,
            style_weight=15.0,
            reconstruction_weight=8.0,
            perceptual_weight=3.0,
            parts_weight=25.0,
            guide_weight=60.0,
            guide_mean_share=1.0,
            traits_weight=15.0,
            layout_weight=30.0,
            layout_kept=0.75,
            colour_weight=4.0,
            growth=0.3,
            average_half_life=150,
        ),
        subject_steps=2000,
    ),
    "small": Recipe(),
    "paper": Recipe(
        architecture=Architecture(
            family=GeneratorFamily.PAPER,
            width=64,
            content_blocks=3,
            style_injection="add",
            style_size=2048,
            unit_styles=False,
            noise_size=312,
            hidden_width=4096,
            backbone=None,
            critic="patch",
        ),
        align=AlignRecipe(
            steps=80_000,
            visual_learning_rate=1e-4,
            classify_only=0.25,
            anchor_weight=0.0,
            mean_share=0.0,
            attribute_noise=0.0,
            decay_from=1.0,
            time_share=0.2,
            **_PAPER_ADAM,
        ),
        translate=TranslateRecipe(
            steps=300_000,
            decay_from=1 / 3,
            adversarial_weight=1.0,
            style_weight=10.0,
            reconstruction_weight=1.0,
            layout_weight=0.0,
            saturation_weight=0.0,
            grid_weight=0.0,
            self_share=1.0,
            cross_share=1.0,
            cross_every=1,
            **_PAPER_ADAM,
        ),
        precision="fp32",
    ),
    "stargan": Recipe(
        architecture=Architecture(domain_codes=True),
        align=AlignRecipe(visual_learning_rate=1e-3),
        translate=TranslateRecipe(style_weight=1.0),
    ),
}


def load_recipe(preset: str = "edge", config: Path | None = None) -> Recipe:
    """A preset, with the settings of a TOML file laid over it."""
    if preset not in PRESETS:
        raise ZstganError(f"There is no preset '{preset}'. Choose from: {', '.join(PRESETS)}.")
    if config is None:
        return PRESETS[preset]
    try:
        return amend(PRESETS[preset], tomllib.loads(config.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise ZstganError(f"{config} is not TOML: {error}") from error
    except ValidationError as error:
        raise ZstganError(f"{config}: {first_problem(error)}") from error


def amend(recipe: Recipe, changes: dict[str, Any]) -> Recipe:
    """`recipe` with some settings changed. A section keeps the settings that `changes` leaves out."""
    settings = recipe.model_dump()
    for name, change in changes.items():
        is_section = isinstance(change, dict) and isinstance(settings.get(name), dict)
        settings[name] = settings[name] | change if is_section else change
    return Recipe.model_validate(settings)
