"""Options that several commands share."""

from typing import Annotated

from typer import Option

from zstgan.runtime.backend import BACKENDS

Model = Annotated[
    str | None,
    Option(help="A model folder or a built-in name. By default the newest model in ./runs, else flowers."),
]
Backend = Annotated[str, Option(help=f"One of: {', '.join(BACKENDS)}.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
