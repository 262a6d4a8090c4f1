"""The one call that trains a model."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock

from zstgan.config import PRESETS, Recipe
from zstgan.data.drawn import drawn_set
from zstgan.data.layouts import read_catalogue
from zstgan.errors import ZstganError
from zstgan.model.folder import MANIFEST_FILE, ModelFolder
from zstgan.model.locate import RUNS_FOLDER, ModelName, open_model
from zstgan.nets.devices import choose_device
from zstgan.reporting import SILENT, Reporter
from zstgan.training.budget import Budget
from zstgan.training.checkpoint import load_checkpoint
from zstgan.training.hardware import keep_freed_memory
from zstgan.training.material import select
from zstgan.training.signals import stop_requests
from zstgan.training.trainer import Job, Trainer

DRAWN_STEPS = 400


def train(
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    recipe: Recipe = PRESETS["edge"],
    minutes: float | None = None,
    steps: int | None = None,
    init: ModelName = None,
    split: str | None = None,
    unseen: Sequence[str] | None = None,
    descriptions: str | None = None,
    seed: int = 0,
    device: str = "auto",
    reporter: Reporter = SILENT,
    started: float | None = None,
) -> ModelFolder:
    """Trains into the model folder `out`, or resumes the run that is there.

    `minutes` bounds the whole call, counted from the `time.monotonic()` reading `started` if one is given.
    `steps` is the length of stage 2. With neither, the recipe's own steps are taken.
    `init` is a model to fine-tune, whose architecture takes the place of the recipe's.
    """
    started = time.monotonic() if started is None else started
    if minutes is not None and steps is not None:
        raise ZstganError("Give minutes or steps, not both.")
    if not all(amount is None or amount > 0 for amount in (minutes, steps)):
        raise ZstganError("Minutes and steps must be above zero.")
    if data is None:
        reporter.say("No data was given, so this trains on a small drawn set of coloured shapes.")
        data, steps = drawn_set(), steps or DRAWN_STEPS
    parent = None if init is None else open_model(init)
    if parent is not None:
        recipe = recipe.model_copy(update={"architecture": parent.manifest.architecture})
    selection = select(
        read_catalogue(Path(data), split),
        recipe,
        seed,
        unseen,
        descriptions,
        parent=parent.manifest if parent else None,
        reporter=reporter,
    )
    folder = RUNS_FOLDER / selection.catalogue.name if out is None else Path(out)
    job = Job(folder, recipe, selection, seed, choose_device(device), parent)
    reporter.say(f"Model {folder} ({recipe.architecture.family}), backend torch, device {job.device}")
    reporter.say(selection.summary())

    with _claim(folder):
        budget = Budget(recipe, minutes, steps, started)
        checkpoint = load_checkpoint(folder, job.identity())
        if checkpoint is not None:
            budget.earlier_seconds = checkpoint["seconds"]
            reporter.say(f"Resuming after {checkpoint['seconds'] / 60:.1f} minutes.")
        elif (folder / MANIFEST_FILE).exists():
            raise ZstganError(f"{folder} holds a model but no run to resume. Train into another --out.")
        keep_freed_memory()
        trainer = Trainer(job, budget, checkpoint, reporter)
        with stop_requests() as stop:
            if not trainer.run(stop.is_set):
                raise ZstganError(f"Stopped and saved to {folder}. The same command resumes the run.")
    return ModelFolder.open(folder)


@contextmanager
def _claim(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise ZstganError(
            f"Another run is training into {folder}. Wait for it, or use another --out."
        ) from error
    with lock:
        yield
