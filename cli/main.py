"""The entry point."""

import gc
import io
import signal
import sys
import warnings

import typer

from zstgan.cli.bench import bench
from zstgan.cli.evaluate import evaluate
from zstgan.cli.export import export
from zstgan.cli.failures import explain
from zstgan.cli.info import info
from zstgan.cli.interpolate import OrderedCommand, interpolate
from zstgan.cli.serve import serve
from zstgan.cli.style import style
from zstgan.cli.terminal import complain
from zstgan.cli.train import train
from zstgan.cli.translate import translate

app = typer.Typer(
    help="Redraw photos as classes that the model never trained on.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (train, translate, interpolate, style, serve, export, evaluate, bench, info):
    app.command(cls=OrderedCommand if command is interpolate else None)(command)


def main() -> None:
    gc.freeze()  # Or each full collection, and the exit, would walk through all that was imported.
    # Pillow's warnings add nothing: an unreadable image gets zstgan's own message.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a name's letters.
    for number in (signal.SIGTERM, signal.SIGHUP):  # As Ctrl-C, which leaves no file half written.
        if signal.getsignal(number) == signal.SIG_DFL:  # Under nohup it is ignored, and stays so.
            signal.signal(number, signal.default_int_handler)
    try:
        app()
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if (message := explain(error)) is None:
            raise
        complain(message)
        sys.exit(1)
