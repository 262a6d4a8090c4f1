"""Takes a run through preparation and both stages, saving as it goes."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from zstgan.config import Recipe
from zstgan.data.selection import Selection
from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Provenance
from zstgan.ops.cuda_graphs import GraphCapture, uses_graphs
from zstgan.reporting import Reporter
from zstgan.training.control.budget import Budget, Position
from zstgan.training.control.ranks import Ranks
from zstgan.training.families import Family
from zstgan.training.hardware import tune, uses_bf16
from zstgan.training.init.first_weights import fit_attribute_encoder, fit_visual_encoder, inherit_weights
from zstgan.training.init.preparation import Preparation
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.inputs.loading import load_examples
from zstgan.training.networks import Networks
from zstgan.training.outputs.checkpoint import CHECKPOINT_VERSION, Checkpoint, save_checkpoint
from zstgan.training.outputs.model_writer import ModelWriter
from zstgan.training.outputs.monitor import Monitor
from zstgan.training.stages.align import AlignStage
from zstgan.training.stages.generating import GeneratingStage
from zstgan.training.stages.stage import Stage, seeded

_SAVE_EVERY_SECONDS = 60.0
_SAVE_EVERY_SHARE = 0.02


@dataclass(frozen=True)
class Job:
    """What was asked for."""

    folder: Path
    recipe: Recipe
    family: Family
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
            lambda out_of_time: load_examples(job.selection, job.recipe, self.device, out_of_time, reporter),
            budget.captions_took_too_long,
        )
        self._descriptions = described.record if described else None
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(job.seed)
            classes = len(job.selection.partition.split.seen)
            description_size = described.record.size if described else None
            plan = job.parent.manifest.plan if job.parent else None
            self.nets: Networks[Any, Any, Any] = Networks(
                job.recipe.architecture, classes, description_size, plan
            )
        tune(self.nets, self.device)
        self.positions = {AlignStage.name: Position(), GeneratingStage.name: Position()}
        if checkpoint is not None:
            self.nets.load_state_dict(checkpoint["networks"])
            self.positions = {name: Position(**fields) for name, fields in checkpoint["positions"].items()}
        self.writer = ModelWriter(job.folder, self.nets, job.selection, described)
        self.monitor = None
        if job.ranks.leads:
            self.monitor = Monitor(job.folder, self.nets, job.selection.partition, reporter)

    def run(self, should_stop: Callable[[], bool]) -> bool:
        """Whether the run reached its end before it was told to stop."""
        job, recipe = self.job, self.job.recipe
        cache = self._prepare()
        # GPUs do not add up in a fixed order, so each rank's preparation came out a little different.
        job.ranks.share([*self.nets.state_dict().values(), *(cache.tables() if cache else ())])
        if cache is not None and job.family.measures_seen_classes:
            self.writer.know_seen_classes(cache.statistics, self.examples.labels)
        if not self.positions[AlignStage.name].finished:
            align = AlignStage(recipe.align, self.nets, self.examples, cache, job.seed)
            if not self._run_stage(align, self.budget.align_fraction, should_stop):
                return False
        bf16 = uses_bf16(recipe.precision, self.device)
        translate = job.family.stage_2(recipe.translate, self.nets, self.examples, cache, job.seed, bf16=bf16)
        return self._run_stage(translate, self.budget.translate_fraction, should_stop)

    def close(self) -> None:
        if self.monitor:
            self.monitor.close()

    def _prepare(self) -> FeatureCache | None:
        """Gives a new run its first weights. Any run fills the feature cache."""
        job, family, nets, examples = self.job, self.job.family, self.nets, self.examples
        if self.checkpoint is not None:
            return family.cache_features(nets, examples, self.reporter)
        if job.parent is not None:
            inherit_weights(nets, job.parent)
        rng, is_new = seeded(job.seed, "subject"), job.parent is None
        family.teach_foreground(
            nets, Preparation(examples, job.recipe, self.budget, rng, self.reporter, is_new)
        )
        cache = family.cache_features(nets, examples, self.reporter)
        if is_new and cache is not None:
            fit_visual_encoder(nets, examples, cache)
        fit_attribute_encoder(nets, examples, cache, self._descriptions, job.parent)
        return cache

    def _run_stage(
        self, stage: Stage[Any], fraction_of: Callable[[Position], float], should_stop: Callable[[], bool]
    ) -> bool:
        position, ranks = self.positions[stage.name], self.job.ranks
        if self.checkpoint is not None and self.checkpoint["stage"] == stage.name:
            stage.resume(self.checkpoint["optimiser"])
        if ranks.count > 1:
            stage.join(ranks.rank)
        elif uses_graphs(self.device) and self.job.family.uses_cuda_graphs:
            stage.replay_with(GraphCapture(self.device))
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
        job, step = self.job, self.positions[GeneratingStage.name].step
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
        self.writer.write(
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
            self.monitor.draw_sheet(step, self.writer.class_style)
