"""`zstgan-cli train`."""

import os
import time
from pathlib import Path
from typing import Annotated, Literal

from typer import BadParameter, Option

from zstgan.cli import options
from zstgan.cli.terminal import Terminal, command_line
from zstgan.config import Recipe, amend, load_recipe
from zstgan.extras import require_extra
from zstgan.model.locate import open_model


def train(
    data: Annotated[Path | None, Option(help="The data set. By default, a small drawn one.")] = None,
    out: Annotated[Path | None, Option(help="The model folder. By default, runs/<data name>.")] = None,
    preset: Literal["edge", "small", "paper", "stargan"] = "edge",
    config: Annotated[Path | None, Option(help="A TOML file of settings to lay over the preset.")] = None,
    minutes: Annotated[float | None, Option(min=0.01, help="The time for the whole command.")] = None,
    steps: Annotated[
        int | None, Option(min=0, help="The length of stage 2. 0 only adds the classes to --init.")
    ] = None,
    init: Annotated[
        str | None,
        Option(help="A model to fine-tune, whose architecture is kept: a folder or a built-in name."),
    ] = None,
    split: options.Split = None,
    unseen: options.Unseen = None,
    descriptions: options.Descriptions = None,
    others: Annotated[
        Path | None,
        Option(
            exists=True,
            file_okay=False,
            help="Photos of other things, which the model learns to leave alone.",
        ),
    ] = None,
    batch_size: Annotated[int | None, Option(min=2, help="Images in a stage 2 step.")] = None,
    seed: int = 0,
    device: options.Device = "auto",
) -> None:
    """Train a model. The same command again resumes it."""
    started = time.monotonic()
    if minutes is not None and steps is not None:
        raise BadParameter("give --minutes or --steps, not both.")

    def recipe(suitable: str) -> Recipe:
        chosen = load_recipe(suitable if preset == "edge" else preset, config)
        return chosen if batch_size is None else amend(chosen, {"translate": {"batch_size": batch_size}})

    if steps != 0:
        require_extra("train", "Training")
    from zstgan import training

    with Terminal() as terminal:
        if steps == 0:  # Asking for `train` would import torch.
            model = training.add_classes(data, out, init=init, split=split, reporter=terminal)
        else:
            model = training.train(
                data,
                out,
                recipe=recipe,
                minutes=minutes,
                steps=steps,
                init=init,
                split=split,
                unseen=unseen,
                descriptions=descriptions,
                others=others,
                seed=seed,
                device=device,
                reporter=terminal,
                started=started,
            )
        if os.environ.get("RANK", "0") != "0":  # Under torchrun, every rank gets here.
            return
        sheets = "" if steps == 0 else f", with sample sheets in {model.path / 'samples'}"
        terminal.say(f"The model is in {model.path}{sheets}. Next:")
        earlier = open_model(init).manifest.classes if init else ()
        target = min(model.manifest.classes, key=earlier.__contains__)
        terminal.say(command_line("translate", "IMAGE", "--model", model.path, "--class", target))
        terminal.say(command_line("export", "--model", model.path, "--onnx"))
