"""The figures as text, for the terminal and the report alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from zstgan.evaluation.figures import Figure, Unmeasured
from zstgan.evaluation.metrics import ClassificationMetrics, Metrics, TranslationMetrics

_PERCENT = "{:.1%}".format
_TRANSLATION_COLUMNS: dict[str, tuple[str, Callable[[float], str]]] = {
    "top1": ("Top-1", _PERCENT),
    "top5": ("Top-5", _PERCENT),
    "layout_kept": ("Layout kept", "{:.2f}".format),
    "fid": ("FID", "{:.0f}".format),
    "kid": ("KID x 1000", lambda value: f"{1000 * value:.1f}"),
}
_CLASSIFICATION_COLUMNS = {"zsl": "ZSL", "unseen": "U", "seen": "S", "harmonic": "H"}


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

    def cell(self, figure: Figure, written: Callable[[float], str]) -> Cell:
        if not isinstance(figure, Unmeasured):
            return Cell(written(figure.value), f"{written(figure.low)} to {written(figure.high)}")
        if figure.reason not in self.notes:
            self.notes.append(figure.reason)
        return Cell(f"[{self.notes.index(figure.reason) + 1}]")


def tables_of(metrics: Metrics) -> tuple[Table, Table]:
    kind = "unseen classes" if metrics.zero_shot else "classes that this many-shot model TRAINED ON"
    classes = f"{len(metrics.classes)} {kind}"
    return _translation(metrics.translation, classes), _classification(metrics.classification, classes)


def _translation(metrics: TranslationMetrics | Unmeasured, classes: str) -> Table:
    if isinstance(metrics, Unmeasured):
        return Table("Translation", f"Not measured. {metrics.reason}")
    table = Table("Translation", f"{metrics.pairs:,} pairs from {classes}; chance is {metrics.chance:.1%}.")
    if not isinstance(metrics.judge_accuracy, Unmeasured):
        table.summary += f" The judge is right on {metrics.judge_accuracy.value:.1%} of real pictures."
    table.columns = [title for title, _ in _TRANSLATION_COLUMNS.values()]
    for name, scores in metrics.rows.items():
        table.rows[name] = [table.cell(figure, _TRANSLATION_COLUMNS[key][1]) for key, figure in scores]
    return table


def _classification(metrics: ClassificationMetrics | Unmeasured, classes: str) -> Table:
    if isinstance(metrics, Unmeasured):
        return Table("Classification", f"Not measured. {metrics.reason}")
    table = Table(
        "Classification",
        f"{metrics.unseen_pictures:,} pictures of {classes}, and {metrics.seen_pictures:,} held out of the "
        f"seen ones; chance is {metrics.chance:.1%} for ZSL.",
        list(_CLASSIFICATION_COLUMNS.values()),
    )
    for name, scores in metrics.rows.items():
        table.rows[name] = [table.cell(figure, _PERCENT) for _, figure in scores]
    return table
