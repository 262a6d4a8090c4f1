"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from zstgan.runtime.backend import BACKENDS

Model = Annotated[
    str | None,
    Option(help="A model folder or a built-in name. By default the newest model in ./runs, else flowers."),
]
Backend = Annotated[str, Option(help=f"One of: {', '.join(BACKENDS)}.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int | None, Option(min=0, help="Picks one of the looks that fit a description.")]

Like = Annotated[list[Path] | None, Option(help="Target: an example picture, or a folder of them.")]
Text = Annotated[list[str] | None, Option(help="Target: a sentence.")]
Attributes = Annotated[list[Path] | None, Option(help="Target: a table with one row of attribute values.")]
Class = Annotated[list[str] | None, Option("--class", help="Target: one of the model's classes.")]
StyleFile = Annotated[list[Path] | None, Option("--style", help="Target: a file from `zstgan-cli style`.")]

Batch = Annotated[Path | None, Option(help="A folder of pictures, with its subfolders.")]
Size = Annotated[
    int | None,
    Option(min=32, max=2048, help="The short side at which the networks run. By default, the model's own."),
]
Strength = Annotated[float, Option(min=0, max=1, help="From 0, the photo's own style, to 1, the target.")]
BatchSize = Annotated[int, Option(min=1, help="Pictures that a GPU takes at once.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that differ from this run's results.")]
