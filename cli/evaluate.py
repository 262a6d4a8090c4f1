"""`zstgan-cli evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from zstgan.cli import options, photos
from zstgan.cli.terminal import Terminal
from zstgan.files import replacing


def evaluate(
    data: Annotated[Path, Option(help="A data set that holds the model's unseen classes.")],
    model: options.Model = None,
    out: Annotated[Path | None, Option(help="By default, evaluations/<model name>.")] = None,
    pairs: Annotated[
        int, Option(min=1, max=20_000, help="How many translations of each kind to judge.")
    ] = 1000,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    seed: int = 0,
) -> None:
    """Score translations between classes that the model never trained on."""
    from zstgan import evaluation

    with Terminal() as terminal:
        translator = photos.load_translator(model, backend, device, terminal)
        path = (out or Path("evaluations", translator.model.path.resolve().name)) / "metrics.json"
        result = evaluation.evaluate(translator, data, pairs=pairs, seed=seed, reporter=terminal)
        terminal.say(
            f"{pairs:,} pairs from {result.classes} unseen classes; chance is {1 / result.classes:.1%}."
        )
        terminal.say(f"{'':18}{'top-1':>8}{'top-5':>8}{'layout kept':>13}")
        for name, scores in result.rows.items():
            terminal.say(f"{name:18}{scores.top1:8.1%}{scores.top5:8.1%}{scores.layout_kept:13.2f}")
        with replacing(path) as scratch:
            scratch.write_text(result.model_dump_json(indent=1) + "\n")
        terminal.say(f"The figures are in {path}")
