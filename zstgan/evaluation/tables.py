"""The figures as text, for the terminal and the report alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from zstgan.evaluation.figures import LEFT_OUT, Figure, Unmeasured
from zstgan.evaluation.metrics import (
    ClassificationMetrics,
    Metrics,
    OtherPhotos,
    TranslationMetrics,
    UncroppedMetrics,
)

_PERCENT = "{:.1%}".format
_TRANSLATION_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "top1": ("Top-1", _PERCENT),
    "top5": ("Top-5", _PERCENT),
    "layout_kept": ("Layout kept", "{:.2f}".format),
    "realism": ("Realism", "{:.3f}".format),
    "changed_outside": ("Outside", "{:.2%}".format),
    "found": ("Found", _PERCENT),
    "fid": ("FID", "{:.0f}".format),
    "kid": ("KID x 1000", lambda value: f"{1000 * value:.1f}"),
}
_CLASSIFICATION_COLUMNS = {"zsl": "ZSL", "unseen": "U", "seen": "S", "harmonic": "H"}

_Part = TranslationMetrics | UncroppedMetrics | OtherPhotos | ClassificationMetrics | Unmeasured


class Cell(NamedTuple):
    value: str
    interval: str = ""


@dataclass
class Table:
    title: str
    summary: str
    columns: list[str] = field(default_factory=list)
    rows: dict[str, list[Cell]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Why some cells are empty."""
    method: str = ""
    """How to read it, for the report."""

    def cell(self, figure: Figure, written: Callable[[float], str]) -> Cell:
        if not isinstance(figure, Unmeasured):
            return Cell(written(figure.value), f"{written(figure.low)} to {written(figure.high)}")
        if figure.reason not in self.notes:
            self.notes.append(figure.reason)
        return Cell(f"[{self.notes.index(figure.reason) + 1}]")


def tables_of(metrics: Metrics) -> list[Table]:
    """One for each part that was asked for."""
    kind = "unseen classes" if metrics.zero_shot else "classes that this many-shot model TRAINED ON"
    classes = f"{len(metrics.classes)} {'SEEN classes, held-out pictures' if metrics.held_out else kind}"
    parts: dict[str, _Part] = {
        "Translation": metrics.translation,
        "Uncropped": metrics.uncropped,
        "Other photos": metrics.others,
        "Classification": metrics.classification,
    }
    return [_table(title, part, classes) for title, part in parts.items() if part != LEFT_OUT]


def _table(title: str, part: _Part, classes: str) -> Table:
    match part:
        case Unmeasured():
            return Table(title, f"Not measured. {part.reason}")
        case OtherPhotos():
            table = Table(title, f"{part.photos:,} photos of other things.", ["Redrawn"])
            table.rows["other things"] = [table.cell(part.redrawn, _PERCENT)]
            return table
        case ClassificationMetrics():
            return _classification(title, part, classes)
    return _translation(title, part, classes)


def _translation(title: str, metrics: TranslationMetrics | UncroppedMetrics, classes: str) -> Table:
    table = Table(title, f"{metrics.pairs:,} pairs from {classes}; chance is {metrics.chance:.1%}.")
    if not isinstance(metrics.judge_accuracy, Unmeasured):
        table.summary += f" The judge is right on {metrics.judge_accuracy.value:.1%} of real pictures."
    if not isinstance(metrics.realism_ceiling, Unmeasured):
        table.summary += f" Real sources have a realism of {metrics.realism_ceiling.value:.3f}."
    rows = {name: dict(scores) for name, scores in metrics.rows.items()}
    keys = [key for key, figure in next(iter(rows.values())).items() if figure != LEFT_OUT]
    table.columns = [_TRANSLATION_COLUMNS[key][0] for key in keys]
    for name, figures in rows.items():
        table.rows[name] = [table.cell(figures[key], _TRANSLATION_COLUMNS[key][1]) for key in keys]
    table.method = (
        f"The judge reads {metrics.judge_weights}, and knows {metrics.real_pictures:,} real pictures."
    )
    if isinstance(metrics, UncroppedMetrics):
        table.method += (
            " The model is given full frames and no box. A pair in which it finds no subject is a miss."
            " Outside is the share of the pixels away from the source's box that changed."
        )
    elif "fid" in keys:
        table.method += (
            f" FID and KID are against those, on {metrics.inception_weights}; other weights or counts give"
            " other figures."
        )
    return table


def _classification(title: str, metrics: ClassificationMetrics, classes: str) -> Table:
    table = Table(
        title,
        f"{metrics.unseen_pictures:,} pictures of {classes}, and {metrics.seen_pictures:,} held out of the "
        f"seen ones; chance is {metrics.chance:.1%} for ZSL.",
        list(_CLASSIFICATION_COLUMNS.values()),
        method="Mean top-1 over classes, all on E_v's styles. ZSL chooses among the unseen classes. "
        "U (unseen pictures) and S (seen) choose among all, and H is their harmonic mean.",
    )
    for name, scores in metrics.rows.items():
        table.rows[name] = [table.cell(figure, _PERCENT) for _, figure in scores]
    return table
