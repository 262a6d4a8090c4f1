"""The finder learns the teacher's masks and parts (Hinton et al., 2015), and then its kind of subject."""

import random

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.config import Architecture, Recipe
from zstgan.nets.finder import PROTOTYPES, Finder
from zstgan.nets.subject import Standardise
from zstgan.nets.transformer import Transformer
from zstgan.reporting import Reporter
from zstgan.training.clustering import spherical_kmeans
from zstgan.training.examples import Examples
from zstgan.training.finding.scenes import Scenes
from zstgan.training.finding.teacher import Teacher
from zstgan.training.hardware import uses_bf16
from zstgan.training.optimiser import MuonAdam, muon_groups

_FITTED_PICTURES = 640
_CHUNK = 16
_BATCH_SIZE = 8
_LEARNING_RATE = 2e-3
_FOLDS = 4
_MISSED_SHARE = 0.01


def teach_finder(
    finder: Finder,
    examples: Examples,
    recipe: Recipe,
    rng: torch.Generator,
    reporter: Reporter,
    *,
    is_new: bool,
) -> None:
    chosen = torch.randperm(len(examples), generator=rng)[: recipe.teacher_pictures]
    bf16 = uses_bf16(recipe.precision, examples.device)
    layers, parts = label(recipe.architecture, examples, chosen, rng, reporter, bf16=bf16)
    scenes = Scenes(layers, parts, random.Random(rng.initial_seed()))
    distil(finder, scenes, recipe.subject_steps, examples.device, reporter)
    fit_kind(finder, examples, chosen, rng)


@torch.no_grad()
def label(
    architecture: Architecture,
    examples: Examples,
    chosen: Tensor,
    rng: torch.Generator,
    reporter: Reporter,
    *,
    bf16: bool,
) -> tuple[Tensor, Tensor]:
    """The chosen pictures with their masks, and their parts, as `Scenes` takes them."""
    network = Transformer(architecture.guide, max(112, architecture.size * 35 // 32), depths=(1,))
    network.to(examples.device, torch.bfloat16 if bf16 else torch.float32)
    chunks = chosen.split(_CHUNK)
    fitted = [network(examples.pictures(indices))[0] for indices in chunks[: _FITTED_PICTURES // _CHUNK]]
    pictures = examples.pictures(chosen[:_FITTED_PICTURES])
    small = F.avg_pool2d(pictures, 2) if architecture.size > 128 else pictures
    teacher = Teacher(small, torch.cat(fitted), architecture.parts, rng)
    layers, parts = [], []
    for index, indices in enumerate(chunks):
        pictures = examples.pictures(indices)
        tokens = fitted[index] if index < len(fitted) else network(pictures)[0]
        mask = teacher.mask(pictures, tokens)
        layers.append((torch.cat([(pictures + 1) / 2, mask], dim=1) * 255).round().byte().contiguous().cpu())
        parts.append((teacher.parts(tokens, mask) * 255).round().byte().contiguous().cpu())
        reporter.progress("Labelling subjects", (index + 1) / len(chunks))
    return torch.cat(layers), torch.cat(parts)


def distil(finder: Finder, scenes: Scenes, steps: int, device: torch.device, reporter: Reporter) -> None:
    with torch.no_grad():
        maps = finder.backbone(scenes.batch(4 * _BATCH_SIZE, device).picture)
        for standardise, features in zip(finder.standardise, maps, strict=True):
            assert isinstance(standardise, Standardise)
            standardise.fit(features)
    optimiser = MuonAdam(muon_groups(finder, _LEARNING_RATE, (0.9, 0.99)))
    for step in range(steps):
        for group in optimiser.param_groups:
            group["lr"] = group["peak_lr"] * min((step + 1) / 30, 1, 1.5 * (1 - step / steps))
        picture, mask, parts = scenes.batch(_BATCH_SIZE, device)
        mask_logits, part_logits = finder.logits(picture, finder.backbone(picture))
        inside = F.avg_pool2d(mask, 8) + 0.02
        part_errors = -(inside * parts * part_logits.log_softmax(dim=1)).sum() / inside.sum()
        torch.autograd.backward(4 * F.binary_cross_entropy_with_logits(mask_logits, mask) + part_errors)
        optimiser.step()
        optimiser.zero_grad()
        reporter.progress("Teaching the finder", (step + 1) / steps)


@torch.no_grad()
def fit_kind(finder: Finder, examples: Examples, chosen: Tensor, rng: torch.Generator) -> None:
    """The threshold lets in nearly all subjects of classes that the prototypes have not seen."""
    kind, found = finder.kind, []
    for pictures in map(examples.pictures, chosen.split(_CHUNK)):
        maps = finder.backbone(pictures)
        found.append(kind.embed(maps[-1], finder.find(pictures, maps).mask))
    embeddings, folds = torch.cat(found), examples.labels[chosen] % _FOLDS
    nearness = []
    for fold in folds.unique():
        others = embeddings[folds != fold] if (folds != fold).any() else embeddings
        kind.prototypes.copy_(spherical_kmeans(others - kind.centre, PROTOTYPES, rng))
        nearness.append(kind.nearness(embeddings[folds == fold]))
    kind.prototypes.copy_(spherical_kmeans(embeddings - kind.centre, PROTOTYPES, rng))
    kind.threshold.copy_(torch.cat(nearness).quantile(_MISSED_SHARE))
