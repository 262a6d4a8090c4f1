"""`zstgan-cli export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from zstgan.cli import options
from zstgan.cli.terminal import Terminal, command_line


def export(
    model: options.Model = None,
    out: Annotated[Path | None, Option(help="By default, exports/<model name>.")] = None,
    onnx: Annotated[bool, Option("--onnx", help="ONNX graphs, which every export holds.")] = False,
) -> None:
    """Write a folder that works offline and without torch."""
    from zstgan.export import export as export_model

    with Terminal() as terminal:
        exported = export_model(model, out, reporter=terminal)
        terminal.say(f"The export is in {exported.path}. Next:")
        terminal.say(command_line("translate", "--batch", "PHOTOS", "--model", exported.path))
