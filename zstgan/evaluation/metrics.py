"""What `metrics.json` holds."""

from zstgan.config import Record
from zstgan.evaluation.figures import Figure, Unmeasured


class Scores(Record):
    top1: Figure
    top5: Figure
    layout_kept: Figure
    realism: Figure


class TranslationScores(Scores):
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


class TrialMetrics(Record):
    """What depends on the pairs and the judge, and not on the model."""

    pairs: int
    real_pictures: int
    """Those in no pair, which fit the judge and stand for reality in realism, FID and KID."""
    chance: float
    judge_accuracy: Figure
    """On the real pictures of the pairs."""
    realism_ceiling: Figure
    """The realism of the real sources."""
    judge_weights: str


class TranslationMetrics(TrialMetrics):
    inception_weights: str
    rows: dict[str, TranslationScores]
    """The baselines, then the model."""
    by_class: dict[str, dict[str, ClassScore]]
    """For each of the model's rows, by target class."""


class UncroppedMetrics(TrialMetrics):
    rows: dict[str, UncroppedScores]


class OtherPhotos(Record):
    photos: int
    redrawn: Figure
    redrawn_photos: tuple[str, ...]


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
    """False if the model trained on `classes`: it has domain codes, or the pairs are `held_out` pictures."""
    held_out: bool
    keeps: tuple[float, ...]
    """Empty for a model that redraws whole frames."""
    stamp: str
    """Names the model, the pictures and the settings."""
    translation: TranslationMetrics | Unmeasured
    uncropped: UncroppedMetrics | Unmeasured
    others: OtherPhotos | Unmeasured
    classification: ClassificationMetrics | Unmeasured
