"""`zstgan-cli evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from zstgan.cli import options, photos
from zstgan.cli.terminal import Terminal

if TYPE_CHECKING:
    from zstgan.evaluation.tables import Table


def evaluate(
    data: Annotated[Path, Option(help="A data set that holds the model's unseen classes.")],
    model: options.Model = None,
    out: Annotated[Path | None, Option(help="By default, evaluations/<model name>.")] = None,
    pairs: Annotated[
        int, Option(min=1, max=10_000, help="How many translations of each kind to judge.")
    ] = 1000,
    only: Annotated[
        Literal["translation", "classification"] | None, Option(help="Leave the other part out.")
    ] = None,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Score a model on the classes that it never trained on, and write a report."""
    from zstgan import evaluation
    from zstgan.evaluation.report import METRICS_FILE, REPORT_FILE
    from zstgan.evaluation.tables import tables_of
    from zstgan.training.hardware import keep_freed_memory

    keep_freed_memory()
    with Terminal() as terminal:
        translator = photos.load_translator(model, backend, device, terminal)
        folder = out or Path("evaluations", translator.model.path.resolve().name)
        folder.mkdir(parents=True, exist_ok=True)  # A bad --out should not show only after minutes of work.
        result = evaluation.evaluate(translator, data, pairs=pairs, only=only, seed=seed, reporter=terminal)
        result.save(folder)
        for table in tables_of(result.metrics):
            terminal.say(_as_text(table))
        terminal.say(f"\nIntervals and pictures are in {folder / REPORT_FILE}, beside {METRICS_FILE}.")


def _as_text(table: "Table") -> str:
    lines = [f"\n{table.title}. {table.summary}"]
    if table.rows:
        rows = {"": table.columns} | {name: [x.value for x in cells] for name, cells in table.rows.items()}
        lines += [f"{name:16}" + "".join(f"{text:>12}" for text in texts) for name, texts in rows.items()]
    return "\n".join(lines + [f"[{number}] {note}" for number, note in enumerate(table.notes, 1)])
