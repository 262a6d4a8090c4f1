"""What `metrics.json` holds."""

from zstgan.config import Record
from zstgan.evaluation.figures import Difference, Figure, Unmeasured


class Scores(Record):
    top1: Figure
    top5: Figure
    layout_kept: Figure
    realism: Figure


class TranslationScores(Scores):
    structure_kept: Figure
    fid: Figure
    kid: Figure


class UncroppedScores(Scores):
    changed_outside: Figure
    """The share of the pixels outside the source's widened box."""
    found: Figure
    """The share of the photos in which a subject was found."""


class ClassScore(Record):
    pairs: int
    top1: float
    mistaken_for: str | None
    """The judge's most common wrong answer."""


class Variety(Record):
    """Mean distances, in the judge's features, between two results of one source."""

    samples: Figure
    """From two seeds of one description."""
    examples: Figure
    """From two real images of its class."""
    share: Figure
    """The first, over the second."""


class TrialMetrics(Record):
    """The figures that depend on the pairs and the judge, and not on the model."""

    pairs: int
    real_pictures: int
    """The number of images in no pair. They fit the judge, and are the reference of realism, FID and KID."""
    rival_classes: tuple[str, ...]
    """Other classes of the data that the judge may choose, if the scored ones are few."""
    chance: float
    """The top-1 of a judge that chooses at random."""
    top5_chance: float
    judge_accuracy: Figure
    """On the real images of the pairs."""
    realism_ceiling: Figure
    """The realism of the real sources."""
    judge_weights: str


class TranslationMetrics(TrialMetrics):
    inception_weights: str
    rows: dict[str, TranslationScores]
    """The baselines, then the model."""
    by_class: dict[str, dict[str, ClassScore]]
    """For each of the model's rows, by target class. Empty where there is no top-1."""
    top1_share: dict[str, Figure]
    """For each row by description or by sample, its top-1 over that by example."""
    variety: dict[str, Variety]
    """For each row by sample."""


class UncroppedMetrics(TrialMetrics):
    rows: dict[str, UncroppedScores]


class OtherPhotos(Record):
    photos: int
    redrawn: Figure
    redrawn_photos: tuple[str, ...]


class ClassificationScores(Record):
    """Top-1 accuracies, as means over classes."""

    zsl: Figure
    """On unseen images, choosing among the unseen classes. The other three choose among all classes."""
    unseen: Figure
    seen: Figure
    harmonic: Figure


class ClassificationMetrics(Record):
    unseen_pictures: int
    seen_pictures: int
    chance: float
    generalised_chance: float
    """For the figures that choose among all classes."""
    rows: dict[str, ClassificationScores]


class Compared(Record):
    part: str
    row: str
    figure: str
    model: Figure
    against: Figure
    difference: Difference | Unmeasured
    """The model's less the other's, over the pairs for which both have a value."""


class Comparison(Record):
    figures: tuple[Compared, ...]
    metrics: "Metrics"
    """The other model's own."""


class Metrics(Record):
    model: str
    data: str
    backend: str
    seed: int
    classes: tuple[str, ...]
    zero_shot: bool
    """False if the model trained on `classes`: it has domain codes, or the pairs are `held_out` images."""
    held_out: bool
    keeps: tuple[float, ...]
    """Empty for a model that redraws whole frames."""
    stamp: str
    """Names the model, the images and the settings."""
    translation: TranslationMetrics | Unmeasured
    uncropped: UncroppedMetrics | Unmeasured
    others: OtherPhotos | Unmeasured
    classification: ClassificationMetrics | Unmeasured
    against: Comparison | None = None
