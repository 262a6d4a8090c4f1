"""Compares two models' figures, measured on the same pairs with the same judge."""

from collections.abc import Iterator

from zstgan.evaluation.figures import LEFT_OUT, Figure, Unmeasured, difference
from zstgan.evaluation.metrics import Compared, Comparison, Metrics
from zstgan.evaluation.parts import BY_CODE

_LOWER_IS_BETTER = {"fid", "kid", "changed_outside", "redrawn"}

_Key = tuple[str, str, str]
"""A part, a row and a figure."""


def compare(ours: Metrics, theirs: Metrics) -> Comparison:
    mine, others = dict(_figures(ours)), dict(_figures(theirs))
    found = []
    for (part, row, name), figure in mine.items():
        if row == BY_CODE:  # StarGAN's only row is compared with each of the other model's.
            rivals = {key[1]: other for key, other in others.items() if key[::2] == (part, name)}
        else:
            other = others.get((part, row, name)) or others.get((part, BY_CODE, name))
            rivals = {} if other is None else {row: other}
        for shown, other in rivals.items():
            gain = difference(figure, other, lower_is_better=name in _LOWER_IS_BETTER)
            found.append(
                Compared(part=part, row=shown, figure=name, model=figure, against=other, difference=gain)
            )
    return Comparison(metrics=theirs, figures=tuple(found))


def _figures(metrics: Metrics) -> Iterator[tuple[_Key, Figure]]:
    """Yields the figures that were asked for, and in which one direction is better."""
    for part in ("translation", "uncropped", "classification"):
        if not isinstance(measured := getattr(metrics, part), Unmeasured):
            for row, scores in measured.rows.items():
                yield from (((part, row, name), figure) for name, figure in scores if figure != LEFT_OUT)
    if not isinstance(metrics.translation, Unmeasured):
        for row, variety in metrics.translation.variety.items():
            yield ("variety", row, "samples"), variety.samples
    if not isinstance(metrics.others, Unmeasured):
        yield ("others", "other things", "redrawn"), metrics.others.redrawn
