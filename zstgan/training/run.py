"""Trains a model: settles the recipe and the data, then starts or resumes the run."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import torch

from zstgan.config import PRESETS, Recipe, amend, load_recipe
from zstgan.data.catalogue import Catalogue
from zstgan.data.drawn import drawn_set
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select
from zstgan.errors import ZstganError
from zstgan.io.images import find_images
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import RUNS_FOLDER, ModelName, open_model
from zstgan.reporting import SILENT, Reporter
from zstgan.training.control.budget import Budget
from zstgan.training.control.ranks import join_ranks
from zstgan.training.families import family_of, preset_for
from zstgan.training.job import Job
from zstgan.training.outputs.checkpoint import Checkpoint, check_identity, read_checkpoint, without_instances
from zstgan.training.outputs.claim import claim
from zstgan.training.pace import check_minutes, least_steps
from zstgan.training.stored_classes import what_is_kept
from zstgan.training.trainer import Trainer
from zstgan.training.tuning.adding import add_classes
from zstgan.training.tuning.kind import on_cpu, why_another_kind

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
    others: str | os.PathLike[str] | None = None,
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
    `init` is a model to fine-tune, whose architecture takes the place of the recipe's. With `steps=0`
    it only gains the data's classes.
    `others` is a folder of photos of other things, which the segmenter learns to leave alone.
    Under `torchrun` every rank makes this call, and only rank 0 reports and writes.
    """
    started = time.monotonic() if started is None else started
    if minutes is not None and steps is not None:
        raise ZstganError("Give minutes or steps, not both.")
    if steps == 0:
        return add_classes(data, out, init=init, split=split, reporter=reporter)
    if not all(amount is None or amount > 0 for amount in (minutes, steps)):
        raise ZstganError("Minutes and steps must be above zero.")
    ranks = join_ranks(device)
    reporter = reporter if ranks.leads else SILENT
    is_demonstration = data is None
    if data is None:
        reporter.say("No data was given, so this trains on a small drawn set of coloured shapes.")
        data, steps = drawn_set(), steps or DRAWN_STEPS
    start = None if init is None else open_model(init)
    catalogue = read_catalogue(Path(data), split)
    other_photos = [] if others is None else find_images(Path(others))
    if others is not None and not other_photos:
        raise ZstganError(f"There are no images in {others}.")
    folder = RUNS_FOLDER / catalogue.name if out is None else Path(out)
    with ExitStack() as held:
        ranks.lead(lambda: held.enter_context(claim(folder, catalogue.name, start)))
        checkpoint = ranks.lead(lambda: read_checkpoint(folder))
        asked = _resolve_recipe(recipe, start, checkpoint)
        among = f" and {ranks.count - 1} more" if ranks.count > 1 else ""
        reporter.say(
            f"Model {folder} ({asked.architecture.size} px), backend torch, device {ranks.device}{among}"
        )
        tunes = ranks.lead(lambda: _fine_tunes(start, asked, catalogue, checkpoint, reporter))
        budget = Budget(asked, minutes, steps, started)
        least = least_steps(asked, fine_tunes=tunes)
        is_trial = steps is not None and steps < least
        if checkpoint is None and not is_demonstration:
            ranks.lead(lambda: check_minutes(budget, asked, catalogue, ranks.device, fine_tunes=tunes))
            if is_trial:
                reporter.say(f"This is only a trial: learning anything takes {least:,} steps or more.")
        manifest = start.manifest if start else None
        selection = ranks.in_turn(
            lambda _: select(
                catalogue,
                asked,
                seed,
                unseen,
                descriptions,
                parent=manifest,
                fine_tunes=tunes,
                reporter=reporter,
            )
        )
        reporter.say(selection.summary())
        recipe = asked
        if recipe.architecture.domain_codes:
            recipe = amend(recipe, {"architecture": {"style_size": len(selection.partition.split.seen)}})
        family = family_of(recipe.architecture)
        parent = start if tunes or recipe.continues else None
        crops = start is not None or not is_trial
        job = Job(folder, recipe, family, selection, seed, ranks, start, parent, other_photos, crops)
        try:
            _run_job(job, budget, checkpoint, reporter)
        except torch.OutOfMemoryError as error:
            raise ZstganError(
                f"{ranks.device} ran out of memory. Train with a smaller batch size."
            ) from error
    return ranks.lead(lambda: ModelFolder.open(folder))


def _resolve_recipe(
    recipe: Recipe | Callable[[str], Recipe], start: ModelFolder | None, checkpoint: Checkpoint | None
) -> Recipe:
    if callable(recipe):
        earlier = Recipe.model_validate(checkpoint["identity"]["settings"]) if checkpoint else PRESETS["edge"]
        recipe = recipe(preset_for((start.manifest if start else earlier).architecture))
    if checkpoint is not None:
        recipe = without_instances(recipe, checkpoint)
    if start is None and recipe.continues:
        raise ZstganError("The config continues a model. Name it with `init`.")
    if start is not None:
        _check_generator(start, recipe)
    if start is None or recipe.continues:
        return recipe
    if recipe.architecture.domain_codes or start.manifest.architecture.domain_codes:
        raise ZstganError("Domain codes belong to one set of classes, so StarGAN cannot be fine-tuned.")
    # The code that runs is named by the user's config, never by a model folder.
    architecture = start.manifest.architecture.model_copy(update={"generator": recipe.architecture.generator})
    return recipe.model_copy(update={"architecture": architecture})


def _check_generator(start: ModelFolder, recipe: Recipe) -> None:
    theirs, ours = start.manifest.architecture.generator, recipe.architecture.generator
    if theirs and not ours:
        raise ZstganError(
            f"{start.name} has the custom generator {theirs}. "
            "To run that code, name it as the generator under [architecture] in a config."
        )
    if ours and not theirs:
        raise ZstganError(f"The weights of {start.name} do not fit a custom generator. Leave out `init`.")


def _fine_tunes(
    start: ModelFolder | None,
    recipe: Recipe,
    catalogue: Catalogue,
    checkpoint: Checkpoint | None,
    reporter: Reporter,
) -> bool:
    """Whether the run keeps the style space of `start`. If not, it only takes its weights as a start."""
    if recipe.continues:
        return False
    if checkpoint is not None:
        return start is not None and "keeper" in checkpoint
    if start is None or recipe.kind_of_subject == "same":
        return start is not None
    reason: str | None = "the config says so"
    if recipe.kind_of_subject == "auto":
        reason = why_another_kind(on_cpu(start), catalogue)
    if reason is not None:
        reporter.say(
            f"This is another kind of subject: {reason}.\n"
            f"The weights of {start.name} serve as a start. Its classes, words and style files mean nothing "
            "for this kind, so they are left out."
        )
    return reason is None


def _run_job(job: Job, budget: Budget, checkpoint: Checkpoint | None, reporter: Reporter) -> None:
    if checkpoint is not None:
        check_identity(job.folder, checkpoint, job.identity())
        budget.earlier_seconds = checkpoint["seconds"]
        reporter.say(f"Resuming after {checkpoint['seconds'] / 60:.1f} minutes.")
    with closing(Trainer(job, budget, checkpoint, reporter)) as trainer:
        if not trainer.run():
            raise ZstganError(f"Stopped and saved to {job.folder}. The same command resumes the run.")
    if job.parent is not None and trainer.best_checkpoint is not None:
        reporter.say(what_is_kept(job.parent, job.selection.catalogue))
        reporter.say(trainer.best_checkpoint.verdict())
