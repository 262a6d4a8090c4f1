"""Takes a run through preparation and both stages, saving as it goes."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import torch

from zstgan.errors import ZstganError
from zstgan.ops.cuda_graphs import GraphCapture, uses_graphs
from zstgan.reporting import Reporter
from zstgan.training.control.budget import Budget, Position
from zstgan.training.control.signals import stop_requests
from zstgan.training.hardware import tune, uses_bf16
from zstgan.training.init.first_weights import (
    fit_attribute_encoder,
    fit_visual_encoder,
    fit_word_encoder,
    inherit_weights,
)
from zstgan.training.init.preparation import Preparation
from zstgan.training.init.words import read_captions
from zstgan.training.inputs.feature_cache import FeatureCache
from zstgan.training.inputs.loading import load_examples
from zstgan.training.job import Job
from zstgan.training.networks import Networks
from zstgan.training.outputs.checkpoint import CHECKPOINT_VERSION, Checkpoint, save_checkpoint
from zstgan.training.outputs.model_writer import ModelWriter
from zstgan.training.outputs.monitor import Monitor
from zstgan.training.stages.align import AlignStage
from zstgan.training.stages.generating import GeneratingStage
from zstgan.training.stages.stage import Stage, seeded
from zstgan.training.tuning.best_checkpoint import BestCheckpoint, is_measured
from zstgan.training.tuning.stage import TuningStage, fine_tuning_recipe

_SAVE_EVERY_SECONDS = 60.0
_SAVE_EVERY_SHARE = 0.02


class Trainer:
    def __init__(self, job: Job, budget: Budget, checkpoint: Checkpoint | None, reporter: Reporter) -> None:
        self.job, self.budget, self.checkpoint, self.reporter = job, budget, checkpoint, reporter
        self.device = job.ranks.device
        self.examples, described = job.ranks.in_turn(
            lambda out_of_time: load_examples(job.selection, job.recipe, self.device, out_of_time, reporter),
            budget.captions_took_too_long,
        )
        self._described = described
        if not job.crops_to_subjects:
            self.examples.read_photo = None
        parents = job.parent.manifest.descriptions if job.parent else None
        self._descriptions = described.record if described else parents
        self._inherits_descriptions = job.parent is not None and self._descriptions == parents
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(job.seed)
            classes = len(job.selection.partition.split.seen)
            description_size = self._descriptions.size if self._descriptions else None
            plan = job.init.manifest.plan if job.init and not job.recipe.continues else None
            word_size = self._descriptions.word_size if self._descriptions else None
            self.nets: Networks[Any, Any, Any] = Networks(
                job.recipe.architecture, classes, description_size, plan, word_size
            )
        tune(self.nets, self.device)
        is_aligned = self._inherits_descriptions or self.nets.word_encoder is not None
        self.positions = {AlignStage.name: Position(finished=is_aligned), GeneratingStage.name: Position()}
        if checkpoint is not None:
            self.nets.load_state_dict(checkpoint["networks"])
            self.positions = {name: Position(**fields) for name, fields in checkpoint["positions"].items()}
        self.writer = ModelWriter(job, self.nets, self._descriptions, described)
        self.best_checkpoint: BestCheckpoint | None = None
        self.monitor = None
        if job.ranks.leads:
            self.monitor = Monitor(job.folder, self.nets, job.selection.partition, reporter)

    def run(self) -> bool:
        """Returns whether the run reached its end. Until the stages begin, a signal ends it at once."""
        job = self.job
        cache = self._prepare()
        job.ranks.lead(self._measure_parent)
        # GPUs do not add up in a fixed order, so each rank's preparation came out a little different.
        job.ranks.share([*self.nets.state_dict().values(), *(cache.tables() if cache else ())])
        if cache is not None and job.family.stores_typical_styles:
            self.writer.know_seen_classes(cache.statistics, self.examples.labels)
        with stop_requests() as stop:
            return self._run_stages(cache, stop.is_set)

    def _run_stages(self, cache: FeatureCache | None, should_stop: Callable[[], bool]) -> bool:
        job, recipe = self.job, self.job.recipe
        if not self.positions[AlignStage.name].finished:
            frozen = {"visual_learning_rate": 0.0} if job.parent else {}
            align = AlignStage(
                recipe.align.model_copy(update=frozen), self.nets, self.examples, cache, job.seed
            )
            if not self._run_stage(align, self.budget.align_fraction, should_stop):
                return False
        bf16 = uses_bf16(recipe.precision, self.device)
        schedule = fine_tuning_recipe(recipe.translate) if job.fine_tunes else recipe.translate
        translate = job.family.stage_2(schedule, self.nets, self.examples, cache, job.seed, bf16=bf16)
        if job.parent is not None and job.fine_tunes:
            translate = TuningStage(translate, job, job.parent)
        return self._run_stage(translate, self.budget.translate_fraction, should_stop)

    def close(self) -> None:
        if self.monitor:
            self.monitor.close()

    def _prepare(self) -> FeatureCache | None:
        """Gives a new run its first weights. Any run fills the feature cache."""
        job, family, nets, examples = self.job, self.job.family, self.nets, self.examples
        if self.checkpoint is not None:
            read_captions(nets.word_encoder, self._described, examples)
            return family.cache_features(nets, examples, self.reporter)
        if job.init is not None:
            inherit_weights(nets, job.init)
        rng, inherits = seeded(job.seed, "subject"), job.init is not None
        given = Preparation(examples, job.recipe, self.budget, rng, self.reporter, inherits, job.others)
        if not job.fine_tunes:
            family.teach_foreground(nets, given)
        cache = family.cache_features(nets, examples, self.reporter)
        if job.parent is None and cache is not None:
            fit_visual_encoder(nets, examples, cache)
        reader = job.parent if self._inherits_descriptions else None
        fit_word_encoder(nets, self._described, cache, given, reader)
        fit_attribute_encoder(nets, examples, cache, self._descriptions, job.parent)
        return cache

    def _measure_parent(self) -> None:
        if (parent := self.job.parent) is not None and self.job.fine_tunes:
            described = self._inherits_descriptions and self.examples.descriptions is not None
            self.best_checkpoint = BestCheckpoint(
                self.job, parent, self.nets, self.examples, self.checkpoint, described=described
            )
            self.budget.reserved_seconds = self.best_checkpoint.seconds

    def _validate(self) -> None:
        if self.best_checkpoint:
            self.best_checkpoint.consider(self.positions[GeneratingStage.name].step)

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
            if is_measured(position.step):
                ranks.lead(self._validate)
            is_due = time.monotonic() - saved_at > max(
                _SAVE_EVERY_SECONDS, _SAVE_EVERY_SHARE * self.budget.elapsed
            )
            fraction, stop, is_due = ranks.agree(fraction_of(position), should_stop(), is_due)
            if is_due:
                ranks.lead(lambda: self._save(stage))
                saved_at = time.monotonic()
        position.finished = fraction >= 1
        if position.finished:
            ranks.lead(self._validate)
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
        redrawer, their_step = self.nets.ema_redrawer(), step
        if self.best_checkpoint:
            checkpoint["keeper"] = self.best_checkpoint.state_dict()
            redrawer, their_step = self.best_checkpoint.redrawer, self.best_checkpoint.step
        save_checkpoint(job.folder, checkpoint)
        self.writer.write(redrawer, their_step, self.budget.elapsed)
        if step and self.monitor:
            self.monitor.draw_sheet(step, self.writer.class_style)
