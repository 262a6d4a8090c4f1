"""Stage 2 for fine-tuning: a lower learning rate, and a loss against forgetting the parent's classes."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.config import TranslateRecipe
from zstgan.model.folder import ModelFolder
from zstgan.nets.devices import upload
from zstgan.nets.redrawing import Subject
from zstgan.nets.weights import fill
from zstgan.training.job import Job
from zstgan.training.losses.terms import Terms
from zstgan.training.stages.generating import GeneratingStage
from zstgan.training.stored_classes import kept_classes

_RATE_SHARE = 0.25
_WARM_UP_STEPS = 30
_CRITIC_HEAD_START = 100
_REHEARSAL_WEIGHT = 30.0


def fine_tuning_recipe(recipe: TranslateRecipe) -> TranslateRecipe:
    """`recipe` with a lower learning rate, and without the phases that only untrained networks need."""
    changes = {
        "learning_rate": _RATE_SHARE * recipe.learning_rate,
        "warm_up_steps": max(recipe.warm_up_steps, _WARM_UP_STEPS),
        "paired_share": 0.0,
        "margin_from": 0,
    }
    return recipe.model_copy(update=changes)


def kept_styles(job: Job, parent: ModelFolder) -> Tensor:
    """[classes, style size], of those of the parent's classes that the result keeps."""
    names = kept_classes(parent.manifest, job.selection.catalogue)
    return torch.tensor(np.array([parent.class_styles[name] for name in names]), device=job.ranks.device)


@dataclass(frozen=True)
class Rehearsal:
    source: Tensor
    subject: Subject
    style: Tensor


@dataclass(frozen=True)
class TuningBatch:
    usual: Any
    adversarial_share: Tensor
    """Ramps up from 0, since the critic starts untrained."""
    rehearsal: Rehearsal | None


class TuningStage(GeneratingStage[TuningBatch]):
    """Wraps a family's stage 2. Each step also translates one image to one of the parent's classes.

    It must come out as the parent drew it: learning without forgetting (Li and Hoiem, 2017).
    """

    def __init__(self, usual: GeneratingStage[Any], job: Job, parent: ModelFolder) -> None:
        super().__init__(usual.recipe, usual.nets, usual.examples, usual.cache, usual.seed, usual.bf16)
        self._usual, self._styles = usual, kept_styles(job, parent)
        self._learner = self.nets.redrawer()
        self._teacher = copy.deepcopy(self.nets.ema_redrawer())
        for name, network in self._teacher.named_children():
            fill(network, parent, name)

    def draw(self, step: int, fraction: float, rng: torch.Generator) -> TuningBatch:
        usual = self._usual.draw(step, fraction, rng)
        adversarial_share = upload(
            torch.tensor([min(1.0, step / _CRITIC_HEAD_START) ** 2]), self.examples.device
        )
        rehearses = len(self._styles) > 0 and self.is_generator_step(step)
        return TuningBatch(usual, adversarial_share, self._rehearsal(rng) if rehearses else None)

    def losses(self, batch: TuningBatch) -> Terms:
        terms = self._usual.losses(batch.usual)
        if "adversarial" in terms:
            terms["adversarial"] = terms["adversarial"] * batch.adversarial_share[0]
        if (given := batch.rehearsal) is not None:
            with self._autocast():
                ours, theirs = (
                    redrawer.in_styles(given.source, given.style, given.subject)
                    for redrawer in (self._learner, self._teacher)
                )
            terms["rehearsal"] = _REHEARSAL_WEIGHT * F.l1_loss(ours, theirs)
        return terms

    def _rehearsal(self, rng: torch.Generator) -> Rehearsal:
        examples = self.examples
        index, choice = examples.sample(1, rng), torch.randint(len(self._styles), (1,), generator=rng)
        subject = self._usual.subject_at(index, rng)
        return Rehearsal(examples.images(index), subject, self._styles[upload(choice, examples.device)])
