"""What `metrics.json` holds."""

from zstgan.config import Record
from zstgan.evaluation.figures import Figure, Unmeasured


class TranslationScores(Record):
    top1: Figure
    top5: Figure
    layout_kept: Figure
    fid: Figure
    kid: Figure


class ClassScore(Record):
    pairs: int
    top1: float
    mistaken_for: str | None
    """The judge's most common wrong answer."""


class TranslationMetrics(Record):
    pairs: int
    real_pictures: int
    """Those in no pair, which fit the judge and stand for reality in FID and KID."""
    chance: float
    judge_accuracy: Figure
    """On the real pictures of the pairs."""
    judge_weights: str
    inception_weights: str
    rows: dict[str, TranslationScores]
    """The baselines, then the model."""
    by_class: dict[str, dict[str, ClassScore]]
    """For each of the model's rows, by target class."""


class ClassificationScores(Record):
    """Top-1 accuracies, as means over classes."""

    zsl: Figure
    """On unseen pictures, choosing among the unseen classes. The other three choose among all classes."""
    unseen: Figure
    seen: Figure
    harmonic: Figure


class ClassificationMetrics(Record):
    unseen_pictures: int
    seen_pictures: int
    chance: float
    rows: dict[str, ClassificationScores]


class Metrics(Record):
    model: str
    data: str
    backend: str
    seed: int
    classes: tuple[str, ...]
    zero_shot: bool
    """False for a model with domain codes, which trained on `classes`."""
    translation: TranslationMetrics | Unmeasured
    classification: ClassificationMetrics | Unmeasured
