"""Takes a run through preparation and both stages, saving as it goes."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from zstgan.config import Recipe
from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Provenance
from zstgan.ops.replay import Recorder, uses_graphs
from zstgan.reporting import Reporter
from zstgan.training.align import AlignStage
from zstgan.training.budget import Budget, Position
from zstgan.training.checkpoint import CHECKPOINT_VERSION, Checkpoint, save_checkpoint
from zstgan.training.first_weights import give_first_weights
from zstgan.training.hardware import tune, uses_bf16
from zstgan.training.material import Selection, load_material
from zstgan.training.monitor import Monitor
from zstgan.training.networks import Networks
from zstgan.training.ranks import Ranks
from zstgan.training.redraw import RedrawStage
from zstgan.training.release import Releaser
from zstgan.training.stage import Stage
from zstgan.training.survey import Survey, take_survey
from zstgan.training.translate import TranslateStage

_SAVE_EVERY_SECONDS = 60.0
_SAVE_EVERY_SHARE = 0.02


@dataclass(frozen=True)
class Job:
    """What was asked for."""

    folder: Path
    recipe: Recipe
    selection: Selection
    seed: int
    ranks: Ranks
    parent: ModelFolder | None
    """The model to fine-tune."""

    def identity(self) -> dict[str, Any]:
        return {
            "settings": self.recipe.model_dump(mode="json"),
            "seed": self.seed,
            "first weights": self.parent and self.parent.manifest.files["weights"].sha256,
            **self.selection.identity(),
        }


class Trainer:
    def __init__(self, job: Job, budget: Budget, checkpoint: Checkpoint | None, reporter: Reporter) -> None:
        self.job, self.budget, self.checkpoint, self.reporter = job, budget, checkpoint, reporter
        self.device = job.ranks.device
        self.examples, described = job.ranks.in_turn(
            lambda out_of_time: load_material(job.selection, job.recipe, self.device, out_of_time, reporter),
            budget.captions_took_too_long,
        )
        self._descriptions = described.record if described else None
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(job.seed)
            classes = len(job.selection.partition.split.seen)
            description_size = described.record.size if described else None
            plan = job.parent.manifest.plan if job.parent else None
            self.nets = Networks(job.recipe.architecture, classes, description_size, plan)
        tune(self.nets, self.device)
        self.positions = {AlignStage.name: Position(), TranslateStage.name: Position()}
        if checkpoint is not None:
            self.nets.load_state_dict(checkpoint["networks"])
            self.positions = {name: Position(**fields) for name, fields in checkpoint["positions"].items()}
        self.releaser = Releaser(job.folder, self.nets, job.selection, described)
        self.monitor = None
        if job.ranks.leads:
            self.monitor = Monitor(job.folder, self.nets, job.selection.partition, reporter)

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Whether the run reached its end before it was told to stop."""
        job, recipe = self.job, self.job.recipe
        survey = self._prepare()
        # GPUs do not add up in a fixed order, so each rank's preparation came out a little different.
        job.ranks.share([*self.nets.state_dict().values(), *(survey.tables() if survey else ())])
        if survey is not None:
            self.releaser.know_seen_classes(survey.statistics, self.examples.labels)
        if not self.positions[AlignStage.name].finished:
            align = AlignStage(recipe.align, self.nets, self.examples, survey, job.seed)
            if not self._run_stage(align, self.budget.align_fraction, should_stop):
                return False
        bf16 = uses_bf16(recipe.precision, self.device)
        kind = RedrawStage if recipe.architecture.finds_subjects else TranslateStage
        translate = kind(recipe.translate, self.nets, self.examples, survey, job.seed, bf16=bf16)
        return self._run_stage(translate, self.budget.translate_fraction, should_stop)

    def _prepare(self) -> Survey | None:
        job = self.job
        if self.checkpoint is None:
            return give_first_weights(
                self.nets,
                self.examples,
                self._descriptions,
                job.parent,
                job.recipe,
                self.budget,
                job.seed,
                self.reporter,
            )
        return take_survey(self.nets, self.examples, self.reporter)

    def _run_stage(
        self, stage: Stage[Any], fraction_of: Callable[[Position], float], should_stop: Callable[[], bool]
    ) -> bool:
        position, ranks = self.positions[stage.name], self.job.ranks
        if self.checkpoint is not None and self.checkpoint["stage"] == stage.name:
            stage.resume(self.checkpoint["optimiser"])
        if ranks.count > 1:
            stage.join(ranks.rank)
        elif uses_graphs(self.device) and self.nets.architecture.family != "paper":
            stage.replay_with(Recorder(self.device))
        if position.began is None:
            position.began = self.budget.elapsed
        position.finished = False
        saved_at = time.monotonic()
        fraction, stop, _ = ranks.agree(fraction_of(position), should_stop(), False)
        while fraction < 1 and not stop:
            terms = stage.step(position.step, fraction)
            position.step += 1
            if self.monitor:
                self.monitor.record(
                    stage.name, position.step, terms, fraction_of(position), self.budget.seconds_left
                )
            is_due = time.monotonic() - saved_at > max(
                _SAVE_EVERY_SECONDS, _SAVE_EVERY_SHARE * self.budget.elapsed
            )
            fraction, stop, is_due = ranks.agree(fraction_of(position), should_stop(), is_due)
            if is_due:
                ranks.lead(lambda: self._save(stage))
                saved_at = time.monotonic()
        position.finished = fraction >= 1
        ranks.lead(lambda: self._save(stage))
        return position.finished

    def _save(self, stage: Stage[Any]) -> None:
        folder = self.job.folder
        if not self.nets.are_finite():
            raise ZstganError(
                f"Training diverged; {folder} keeps what was last saved. Try lower learning rates."
            )
        try:
            self._write(stage)
        except OSError as error:
            raise ZstganError(
                f"Could not save to {folder}: {error.strerror or error}.\n"
                "It keeps what was last saved, and the same command resumes from there."
            ) from error

    def _write(self, stage: Stage[Any]) -> None:
        job, step = self.job, self.positions[TranslateStage.name].step
        checkpoint = Checkpoint(
            version=CHECKPOINT_VERSION,
            identity=job.identity(),
            seconds=self.budget.elapsed,
            stage=stage.name,
            positions={name: asdict(position) for name, position in self.positions.items()},
            networks=self.nets.state_dict(),
            optimiser=stage.optimiser.state_dict(),
        )
        save_checkpoint(job.folder, checkpoint)
        self.releaser.write(
            Provenance(
                data=job.selection.catalogue.name,
                version=version("zstgan"),
                seed=job.seed,
                inherited_classes=job.parent.manifest.trained_classes if job.parent else (),
                steps=step,
                minutes=round(self.budget.elapsed / 60, 1),
                device=self.device.type,
            )
        )
        if step and self.monitor:
            self.monitor.draw_sheet(step, self.releaser.class_style)
