"""`zstgan-cli translate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from zstgan.cli import options
from zstgan.cli.terminal import Terminal
from zstgan.runtime.pipeline import plan_tasks, run_tasks
from zstgan.runtime.translator import Translator


def translate(
    pictures: Annotated[list[Path] | None, Argument(help="Pictures to translate.")] = None,
    batch: Annotated[Path | None, Option(help="A folder of pictures to translate.")] = None,
    like: Annotated[
        list[Path] | None, Option(help="Target: an example picture, or a folder of them.")
    ] = None,
    text: Annotated[str | None, Option(help="Target: a sentence.")] = None,
    attributes: Annotated[
        Path | None, Option(help="Target: a table with one row of attribute values.")
    ] = None,
    class_name: Annotated[str | None, Option("--class", help="Target: one of the model's classes.")] = None,
    model: options.Model = None,
    out: Annotated[Path, Option(help="The folder for the results.")] = Path("translated"),
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    size: Annotated[
        int | None, Option(min=32, max=2048, help="The short side at which the networks run.")
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="Picks one of the looks that fit a description.")] = None,
) -> None:
    """Redraw pictures as a target. With no target, write a sheet of each in the model's classes."""
    if bool(pictures) == (batch is not None):
        raise BadParameter("give either pictures or --batch DIR.")
    targets = sum(target is not None for target in (like or None, text, attributes, class_name))
    if targets > 1:
        raise BadParameter("give one of --like, --text, --attributes and --class.")
    tasks = plan_tasks(pictures or [], batch, out)
    translator = Translator.load(model, backend, device)
    with Terminal() as terminal:
        running = translator.backend
        terminal.say(f"Model {translator.model.path}, backend {running.name}, device {running.device}")
        style = None
        if targets:
            style = translator.style(
                like=like or None, text=text, attributes=attributes, name=class_name, seed=seed
            )
        failed = run_tasks(translator, tasks, style, size=size, reporter=terminal)
        place = tasks[0].output if len(tasks) == 1 and not failed else out
        terminal.say(f"Translated {len(tasks) - len(failed):,} of {len(tasks):,} into {place}")
    if failed:
        raise Exit(1)
