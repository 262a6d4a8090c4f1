"""The entry point."""

import io
import re
import sys
import warnings

import typer

from zstgan.cli.bench import bench
from zstgan.cli.evaluate import evaluate
from zstgan.cli.export import export
from zstgan.cli.info import info
from zstgan.cli.interpolate import OrderedCommand, interpolate
from zstgan.cli.style import style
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
for command in (train, translate, interpolate, style, export, evaluate, bench, info):
    app.command(cls=OrderedCommand if command is interpolate else None)(command)


# torch, ONNX Runtime, safetensors, the loader and threading each say it in their own way.
_OUT_OF_MEMORY = re.compile(
    "bad_alloc|allocate memory|out of memory|failed to map segment"
    "|can't start new thread|pthread_create failed|PyObject pointer is null",
    re.IGNORECASE,
)


def main() -> None:
    # A picture is read, or else refused in words of our own.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may lack a name's letters.
    try:
        app()
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if (message := _explain(error)) is None:
            raise
        complain(message)
        sys.exit(1)


def _explain(error: BaseException) -> str | None:
    """None for an exit, and for a fault of our own, which deserves its traceback."""
    if isinstance(error, ZstganError):
        return str(error)
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
        return "There is too little memory. Close other programs, or use smaller pictures or batches."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename and error.strerror else str(error)
    return None
