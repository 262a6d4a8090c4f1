"""The entry point."""

import sys

import typer

from zstgan.cli.export import export
from zstgan.cli.terminal import complain
from zstgan.cli.train import train
from zstgan.cli.translate import translate
from zstgan.errors import ZstganError

app = typer.Typer(
    help="Redraw photos as classes that the model never trained on.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train, translate, export):
    app.command()(command)


def main() -> None:
    try:
        app()
    except (ZstganError, OSError) as error:
        complain(str(error))
        sys.exit(1)
