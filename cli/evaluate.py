"""`zstgan-cli evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from zstgan.cli import options, photos
from zstgan.cli.flags import with_flags
from zstgan.cli.terminal import Terminal
from zstgan.errors import ZstganError
from zstgan.extras import require_extra

if TYPE_CHECKING:
    from zstgan.evaluation.tables import Table


def evaluate(
    data: Annotated[Path, Option(help="A data set with classes that the model never trained on.")],
    model: options.Model = None,
    unseen: Annotated[
        list[str] | None,
        Option(
            help="Classes to score: names with commas between them, or a file of names. "
            "By default the model's own unseen ones."
        ),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="MODEL", help="Another model, to compare with on the same pairs.")
    ] = None,
    out: Annotated[Path | None, Option(help="By default, evaluations/<model name>.")] = None,
    pairs: Annotated[
        int, Option(min=1, max=10_000, help="How many translations of each kind to judge, at most.")
    ] = 1000,
    only: Annotated[
        list[str] | None,
        Option(
            help="Parts to run, with commas between them: cropped, baselines, distances (FID and KID), "
            "translation (those three), uncropped, classification, others."
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(
            help="Kinds of target, with commas between them: example, description, sample (a description "
            "with a seed, and how much such samples vary). By default all."
        ),
    ] = None,
    keep: Annotated[
        list[float] | None,
        Option(min=0, max=1, help="A row for each; uncropped takes the first. By default, the model's."),
    ] = None,
    held_out: Annotated[
        bool, Option("--held-out", help="For tuning: score held-out images of seen classes instead.")
    ] = False,
    others: Annotated[
        Path | None, Option(help="A folder of photos of other things, to count how many would be redrawn.")
    ] = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Score a model on the classes that it never trained on, and write a report."""
    require_extra("train", "Evaluating")
    from zstgan import evaluation
    from zstgan.evaluation.parts import chosen_parts, chosen_ways
    from zstgan.evaluation.report import METRICS_FILE, REPORT_FILE
    from zstgan.evaluation.tables import tables_of
    from zstgan.training.hardware import keep_freed_memory

    try:
        chosen_parts(only, has_others=others is not None)
        chosen_ways(by)
    except ZstganError as error:
        raise BadParameter(with_flags(str(error))) from error
    keep_freed_memory()
    with Terminal() as terminal:
        translator = photos.load_translator(model, backend, device, terminal)
        folder = out or Path("evaluations", translator.model.path.resolve().name)
        result = evaluation.evaluate(
            translator,
            data,
            unseen=unseen,
            against=None if against is None else photos.load_translator(against, backend, device, terminal),
            pairs=pairs,
            only=only,
            by=by,
            keeps=keep or (),
            held_out=held_out,
            others=others,
            seed=seed,
            out=folder,
            overwrite=overwrite,
            reporter=terminal,
        )
        for table in tables_of(result.metrics):
            terminal.say(_as_text(table))
        terminal.say(f"\nIntervals and images are in {folder / REPORT_FILE}, beside {METRICS_FILE}.")


def _as_text(table: "Table") -> str:
    lines = [f"\n{table.title}. {table.summary}"]
    if table.rows:
        rows = [
            ["", *table.columns],
            *([name, *(x.value for x in cells)] for name, cells in table.rows.items()),
        ]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines += [
            "  ".join([name.ljust(first), *map(str.rjust, texts, widths)]).rstrip() for name, *texts in rows
        ]
    return "\n".join(lines + [f"[{number}] {note}" for number, note in enumerate(table.notes, 1)])
