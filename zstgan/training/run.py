"""The one call that trains a model."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import torch

from zstgan.config import Recipe, amend, load_recipe
from zstgan.data.drawn import drawn_set
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select
from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import RUNS_FOLDER, ModelName, open_model
from zstgan.reporting import SILENT, Reporter
from zstgan.training.control.budget import Budget
from zstgan.training.control.ranks import join_ranks
from zstgan.training.control.signals import stop_requests
from zstgan.training.families import family_of
from zstgan.training.outputs.checkpoint import read_checkpoint
from zstgan.training.outputs.claim import claim
from zstgan.training.trainer import Job, Trainer

DRAWN_STEPS = 400


def train(
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    recipe: Recipe | Callable[[str], Recipe] = load_recipe,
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
    `recipe` may be a function of the name of the preset that suits: `edge`, or `small` when the run to
    resume or the model to fine-tune takes whole frames.
    `init` is a model to fine-tune, whose architecture takes the place of the recipe's.
    Under `torchrun` every rank makes this call, and only rank 0 reports and writes.
    """
    started = time.monotonic() if started is None else started
    if minutes is not None and steps is not None:
        raise ZstganError("Give minutes or steps, not both.")
    if not all(amount is None or amount > 0 for amount in (minutes, steps)):
        raise ZstganError("Minutes and steps must be above zero.")
    ranks = join_ranks(device)
    reporter = reporter if ranks.leads else SILENT
    if data is None:
        reporter.say("No data was given, so this trains on a small drawn set of coloured shapes.")
        data, steps = drawn_set(), steps or DRAWN_STEPS
    parent = None if init is None else open_model(init)
    catalogue = read_catalogue(Path(data), split)
    folder = RUNS_FOLDER / catalogue.name if out is None else Path(out)
    if callable(recipe):
        recipe = recipe(_suitable_preset(folder, parent))
    if parent is not None:
        if recipe.architecture.domain_codes or parent.manifest.architecture.domain_codes:
            raise ZstganError("Domain codes belong to one set of classes, so StarGAN cannot be fine-tuned.")
        recipe = recipe.model_copy(update={"architecture": parent.manifest.architecture})
    manifest = parent.manifest if parent else None
    asked: Recipe = recipe
    selection = ranks.in_turn(
        lambda _: select(catalogue, asked, seed, unseen, descriptions, parent=manifest, reporter=reporter)
    )
    if recipe.architecture.domain_codes:
        recipe = amend(recipe, {"architecture": {"style_size": len(selection.partition.split.seen)}})
    among = f" and {ranks.count - 1} more" if ranks.count > 1 else ""
    reporter.say(
        f"Model {folder} ({recipe.architecture.size} px), backend torch, device {ranks.device}{among}"
    )
    reporter.say(selection.summary())

    job = Job(folder, recipe, family_of(recipe.architecture), selection, seed, ranks, parent)
    try:
        _carry_out(job, Budget(recipe, minutes, steps, started), reporter)
    except torch.OutOfMemoryError as error:
        raise ZstganError(f"{ranks.device} ran out of memory. Train with a smaller batch size.") from error
    return ranks.lead(lambda: ModelFolder.open(folder))


def _suitable_preset(folder: Path, parent: ModelFolder | None) -> str:
    if parent is not None:
        return "edge" if parent.manifest.architecture.finds_subjects else "small"
    if (checkpoint := read_checkpoint(folder)) is None:
        return "edge"
    return "edge" if checkpoint["identity"]["settings"]["architecture"]["family"] == "subject" else "small"


def _carry_out(job: Job, budget: Budget, reporter: Reporter) -> None:
    with ExitStack() as held:
        checkpoint = job.ranks.lead(lambda: held.enter_context(claim(job.folder, job.identity())))
        if checkpoint is not None:
            budget.earlier_seconds = checkpoint["seconds"]
            reporter.say(f"Resuming after {checkpoint['seconds'] / 60:.1f} minutes.")
        trainer = held.enter_context(closing(Trainer(job, budget, checkpoint, reporter)))
        with stop_requests() as stop:
            if not trainer.run(stop.is_set):
                raise ZstganError(f"Stopped and saved to {job.folder}. The same command resumes the run.")
