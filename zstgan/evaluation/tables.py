"""The figures as text, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from zstgan.evaluation.figures import LEFT_OUT, Figure, Unmeasured
from zstgan.evaluation.metrics import (
    ClassificationMetrics,
    Comparison,
    Metrics,
    OtherPhotos,
    TranslationMetrics,
    TrialMetrics,
    UncroppedMetrics,
)


class _Column(NamedTuple):
    title: str
    pattern: str = ".1%"
    scale: int = 1

    def written(self, value: float, sign: str = "") -> str:
        return format(self.scale * value, sign + self.pattern)


_COLUMNS = {
    "top1": _Column("Top-1"),
    "top5": _Column("Top-5"),
    "layout_kept": _Column("Layout kept", ".2f"),
    "structure_kept": _Column("Structure kept", ".2f"),
    "realism": _Column("Realism", ".3f"),
    "changed_outside": _Column("Outside", ".2%"),
    "found": _Column("Found"),
    "fid": _Column("FID", ".0f"),
    "kid": _Column("KID x 1000", ".1f", 1000),
    "top1_share": _Column("Top-1, of by example"),
    "samples": _Column("Two samples", ".3f"),
    "examples": _Column("Two examples", ".3f"),
    "share": _Column("Ratio", ".0%"),
    "redrawn": _Column("Redrawn"),
    "zsl": _Column("ZSL"),
    "unseen": _Column("U"),
    "seen": _Column("S"),
    "harmonic": _Column("H"),
}
_TITLES = {
    "translation": "Translation",
    "variety": "Variety",
    "uncropped": "Uncropped",
    "others": "Other photos",
    "classification": "Classification",
}


class Cell(NamedTuple):
    value: str = ""
    interval: str = ""


@dataclass
class Table:
    title: str
    summary: str
    columns: list[str] = field(default_factory=list)
    rows: dict[str, list[Cell]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """Why some cells are empty, or say little."""
    method: str = ""
    """How to read it, for the report."""

    def fill(self, rows: Mapping[str, Mapping[str, Figure]], chances: Mapping[str, float]) -> "Table":
        """Adds a column for each figure that was asked for, and a last row with the `chances`."""
        keys = [key for key, figure in next(iter(rows.values())).items() if figure != LEFT_OUT]
        self.columns = [_COLUMNS[key].title for key in keys]
        for name, figures in rows.items():
            self.rows[name] = [
                self.cell(figures[key], _COLUMNS[key].written, chances.get(key)) for key in keys
            ]
        if chances:
            self.rows["chance"] = [_chance_cell(chances.get(key)) for key in keys]
        return self

    def cell(self, figure: Figure, written: Callable[[float], str], chance: float | None = None) -> Cell:
        if isinstance(figure, Unmeasured):
            return Cell(self._mark(figure.reason))
        value = written(figure.value)
        if chance is not None and figure.low <= chance <= figure.high:
            value = f"{self._mark('These images cannot tell it from chance.')} {value}"
        return Cell(value, f"{written(figure.low)} to {written(figure.high)}")

    def _mark(self, note: str) -> str:
        if note not in self.notes:
            self.notes.append(note)
        return f"[{self.notes.index(note) + 1}]"


def tables_of(metrics: Metrics) -> Iterator[Table]:
    """Yields a table for each part that was asked for, then each part's comparison with the other model."""
    kind = "unseen classes" if metrics.zero_shot else "classes that this many-shot model TRAINED ON"
    classes = f"{len(metrics.classes)} {'SEEN classes, held-out images' if metrics.held_out else kind}"
    for name in ("translation", "uncropped", "others", "classification"):
        title, part = _TITLES[name], getattr(metrics, name)
        match part:
            case Unmeasured() if part != LEFT_OUT:
                yield Table(title, f"Not measured. {part.reason}")
            case OtherPhotos():
                table = Table(title, f"{part.photos:,} photos of other things.")
                yield table.fill({"other things": {"redrawn": part.redrawn}}, {})
            case ClassificationMetrics():
                yield _classification(title, part, classes)
            case UncroppedMetrics():
                yield _translation(title, part, classes)
            case TranslationMetrics():
                yield _translation(title, part, classes)
                yield from _descriptions(part)
    if metrics.against is not None:
        yield from _comparisons(metrics, metrics.against)


def _chances(part: object) -> dict[str, float]:
    if isinstance(part, TrialMetrics):
        return {"top1": part.chance, "top5": part.top5_chance}
    if isinstance(part, ClassificationMetrics):
        return {"zsl": part.chance} | dict.fromkeys(("unseen", "seen", "harmonic"), part.generalised_chance)
    return {}


def _chance_cell(chance: float | None) -> Cell:
    return Cell("" if chance is None else f"{chance:.1%}")


def _translation(title: str, metrics: TranslationMetrics | UncroppedMetrics, classes: str) -> Table:
    table = Table(title, f"{metrics.pairs:,} pairs from {classes}.")
    if metrics.rival_classes:
        table.summary += f" They are few, so the judge may also choose {len(metrics.rival_classes)} more."
    if not isinstance(metrics.judge_accuracy, Unmeasured):
        table.summary += f" The judge is right on {metrics.judge_accuracy.value:.1%} of real images."
    if not isinstance(metrics.realism_ceiling, Unmeasured):
        table.summary += f" Real sources have a realism of {metrics.realism_ceiling.value:.3f}."
    table.fill({name: dict(scores) for name, scores in metrics.rows.items()}, _chances(metrics))
    table.method = (
        f"The judge reads {metrics.judge_weights}, and knows {metrics.real_pictures:,} real images."
    )
    if isinstance(metrics, UncroppedMetrics):
        table.method += (
            " The model is given full frames and no box. A pair in which it finds no subject is a miss."
            " Outside is the share of the pixels away from the source's box that changed."
        )
    elif "FID" in table.columns:
        table.method += (
            f" FID and KID are against those, on {metrics.inception_weights}; other weights or counts give"
            " other figures."
        )
    return table


def _descriptions(metrics: TranslationMetrics) -> Iterator[Table]:
    if metrics.top1_share:
        table = Table("Descriptions", "How near a description comes to an example, on the same pairs.")
        yield table.fill({name: {"top1_share": share} for name, share in metrics.top1_share.items()}, {})
    if metrics.variety:
        table = Table(
            _TITLES["variety"],
            "How far apart two results of one source lie: from two samples of a description, and from two "
            "real examples of its class.",
            method="Distances are Euclidean, between the judge's unit-length features.",
        )
        yield table.fill({name: dict(variety) for name, variety in metrics.variety.items()}, {})


def _classification(title: str, metrics: ClassificationMetrics, classes: str) -> Table:
    table = Table(
        title,
        f"{metrics.unseen_pictures:,} images of {classes}, and {metrics.seen_pictures:,} held out of the "
        "seen ones.",
        method="Mean top-1 over classes, all on E_v's styles. ZSL chooses among the unseen classes. "
        "U (unseen images) and S (seen) choose among all, and H is their harmonic mean.",
    )
    return table.fill({name: dict(scores) for name, scores in metrics.rows.items()}, _chances(metrics))


def _comparisons(metrics: Metrics, comparison: Comparison) -> Iterator[Table]:
    theirs = comparison.metrics
    warning = "" if theirs.zero_shot or theirs.held_out else f" {theirs.model} TRAINED ON these classes."
    for part, title in _TITLES.items():
        table = Table(
            f"{title} against {theirs.model}",
            "",
            [metrics.model, theirs.model, "Chance", "Difference", "95% interval", "Verdict"],
            method="Differences are paired. A verdict needs an interval that does not hold zero.",
        )
        chances, verdicts = _chances(getattr(metrics, part, None)), Counter[str]()
        for each in (each for each in comparison.figures if each.part == part):
            column, gain = _COLUMNS[each.figure], each.difference
            verdict = "cannot tell" if isinstance(gain, Unmeasured) else gain.verdict
            verdicts[verdict] += 1
            table.rows[f"{each.row}: {column.title}"] = [
                *(table.cell(figure, column.written) for figure in (each.model, each.against)),
                _chance_cell(chances.get(each.figure)),
                *map(Cell, table.cell(gain, partial(column.written, sign="+"))),
                Cell(verdict),
            ]
        if table.rows:
            counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
            table.summary = f"Verdicts on {metrics.model}: {counts}.{warning}"
            yield table
