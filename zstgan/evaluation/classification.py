"""Zero-shot classification (ZSL), and its generalised form, in which seen classes compete too."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from zstgan.config import Architecture
from zstgan.evaluation.classifiers import Synthesiser, eszsl, fit_softmax, sje, synthesise, tuned
from zstgan.evaluation.fclswgan import train_fclswgan
from zstgan.evaluation.figures import Figure, Unmeasured, harmonic_mean, share_by_class
from zstgan.evaluation.metrics import ClassificationMetrics, ClassificationScores
from zstgan.evaluation.study import Labelled, Study
from zstgan.io.files import fingerprint
from zstgan.nets.layers import unit_power
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import Backend, Floats
from zstgan.training.statistics import within_class_damping

_LEAST_IMAGES = 10
_CONCEDED_SHARE = 0.2
_DAMPING_FROM = 0.3

Logits = Callable[[Floats], Floats]
"""From styles, a score for every class."""


def score_classifiers(
    study: Study, described: Synthesiser, architecture: Architecture, seed: int, reporter: Reporter
) -> ClassificationMetrics:
    whiten, rows = _whitening(study.training), {}
    study = study.with_styles(whiten)
    for name, candidates in (("SJE", sje), ("ESZSL", eszsl)):
        rows[name] = _score(study, _linear(tuned(candidates, study)))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        rows["f-CLSWGAN"] = _score(study, _learned(study, train_fclswgan(study, architecture, reporter)))
        rows["ZstGAN"] = _score(study, _learned(study, lambda label, count: whiten(described(label, count))))
    return ClassificationMetrics(
        unseen_pictures=len(study.unseen.labels),
        seen_pictures=len(study.held_out.labels),
        chance=1 / len(study.unseen_labels),
        generalised_chance=1 / len(study.classes),
        rows=rows,
    )


def described_styles(study: Study, backend: Backend, architecture: Architecture, seed: int) -> Synthesiser:
    """E_a, on a class's mean description, with noise."""
    rng = np.random.default_rng(seed)

    def synthesiser(label: int, count: int) -> Floats:
        noise = rng.standard_normal((count, architecture.noise_size), np.float32)
        descriptions = np.tile(study.descriptions[label], (count, 1))
        return backend.run("attribute_encoder", {"description": descriptions, "noise": noise})

    return synthesiser


def _whitening(training: Labelled) -> Callable[[Floats], Floats]:
    """Damps what varies within the seen classes. A style is mostly colour, since G must follow it."""
    styles, labels = training.tensors()
    mean, damping = styles.mean(dim=0), within_class_damping(styles, labels, _DAMPING_FROM)
    return lambda some: unit_power((torch.from_numpy(some) - mean) @ damping).numpy()


def _linear(weights: Floats) -> Logits:
    return lambda styles: styles @ weights


def _learned(study: Study, synthesiser: Synthesiser) -> Logits:
    def real_where_seen(label: int, count: int) -> Floats:
        real = study.training.styles[study.training.labels == label]
        return real[np.arange(count) % len(real)] if len(real) else synthesiser(label, count)

    classifier = fit_softmax(synthesise(real_where_seen, np.arange(len(study.classes))))
    return lambda styles: classifier(torch.from_numpy(styles)).numpy()


def _unseen_bonus(study: Study, logits: Logits) -> Floats:
    """Calibrated stacking (Chao et al., 2016): a constant that offsets each method's bias to seen classes.

    It is just large enough to assign a fixed share of the training images to unseen classes.
    """
    seen, unseen = np.split(logits(study.training.styles), [study.seen_count], axis=1)
    bonus = np.zeros(len(study.classes), np.float32)
    bonus[study.seen_count :] = np.quantile(seen.max(axis=1) - unseen.max(axis=1), _CONCEDED_SHARE)
    return bonus


def _score(study: Study, logits: Logits) -> ClassificationScores:
    bonus = _unseen_bonus(study, logits)

    def accuracy(images: Labelled, choices: NDArray[np.int64]) -> Figure:
        if len(images.labels) < _LEAST_IMAGES:
            return Unmeasured(reason=f"Too few images: this takes {_LEAST_IMAGES} that training never saw.")
        answers = choices[(logits(images.styles) + bonus)[:, choices].argmax(axis=1)]
        # Two models' answers pair up only where the image and the choices are the same.
        question = fingerprint([study.classes[label] for label in choices])
        names = [f"{question} {name}" for name in images.names]
        return share_by_class(answers == images.labels, images.labels, names)

    every = np.arange(len(study.classes))
    unseen, seen = accuracy(study.unseen, every), accuracy(study.held_out, every)
    return ClassificationScores(
        zsl=accuracy(study.unseen, study.unseen_labels),
        unseen=unseen,
        seen=seen,
        harmonic=harmonic_mean(unseen, seen),
    )
