"""Classifiers of styles: a cosine softmax, and SJE and ESZSL, which score x' W a for a class signature a."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from zstgan.evaluation.figures import share_by_class
from zstgan.evaluation.study import Labelled, Study
from zstgan.runtime.backends.backend import Floats
from zstgan.training.statistics import class_means

Synthesiser = Callable[[int, int], Floats]
"""Generates styles, given a class's label and a count."""

_STYLES_PER_CLASS = 200
_STEPS = 200
_BATCH_SIZE = 512
_RATE = 3e-3
"""The learning rate for styles of 128 values."""
_SHARPNESS = 3.0
"""Low, because a close fit to generated styles would not carry over to real ones."""
Candidates = Callable[[Labelled, Floats], Iterator[Floats]]
"""Yields a method's W at each of its settings, given training styles and every class's signature."""

_RIDGES = (0.01, 0.1, 1.0, 10.0)
_SJE_STEPS = (50, 100, 200, 400, 800, 1600)
_SJE_BATCH_SIZE = 128
_SJE_RATE = 1.0
_VALIDATION_EVERY = 4


class CosineSoftmax(nn.Module):
    """A cosine classifier with no bias, so that no class gains from having less varied styles."""

    def __init__(self, directions: Tensor) -> None:
        super().__init__()
        self.directions = nn.Parameter(F.normalize(directions))

    def forward(self, styles: Tensor) -> Tensor:
        return _SHARPNESS * F.normalize(styles) @ F.normalize(self.directions).T


def synthesise(synthesiser: Synthesiser, labels: NDArray[np.int64]) -> Labelled:
    styles = np.concatenate([synthesiser(int(label), _STYLES_PER_CLASS) for label in labels])
    return Labelled(styles, labels.repeat(_STYLES_PER_CLASS))


def fit_softmax(examples: Labelled) -> CosineSoftmax:
    """A logit for each label up to the highest. It starts from the classes' means."""
    styles, labels = examples.tensors()
    classifier = CosineSoftmax(class_means(styles, labels))
    rate = _RATE * (128 / styles.shape[1]) ** 0.5
    optimiser = torch.optim.Adam(classifier.parameters(), fused=True)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / _STEPS)
        batch = torch.randint(len(styles), (_BATCH_SIZE,))
        optimiser.zero_grad()
        torch.autograd.backward(F.cross_entropy(classifier(styles[batch]), labels[batch]))
        optimiser.step()
    return classifier.requires_grad_(False)


def eszsl(training: Labelled, signatures: Floats) -> Iterator[Floats]:
    """Romera-Paredes and Torr (2015): least squares on the labels, with a ridge on each side."""
    x, classes = training.styles.astype(np.float64), signatures[np.unique(training.labels)].astype(np.float64)
    grams, moment = (x.T @ x, classes.T @ classes), x.T @ signatures[training.labels]
    for ridges in product(_RIDGES, repeat=2):
        left, right = (
            gram + (ridge * gram.trace() / len(gram) + 1e-12) * np.eye(len(gram))
            for gram, ridge in zip(grams, ridges, strict=True)
        )
        yield np.linalg.solve(right, np.linalg.solve(left, moment).T).T.astype(np.float32)


def sje(training: Labelled, signatures: Floats) -> Iterator[Floats]:
    """Akata et al. (2015): SGD on the hinge against the worst rival class, stopped early."""
    known, labels = np.unique(training.labels, return_inverse=True)
    x, classes = training.styles / np.linalg.norm(training.styles, axis=1, keepdims=True), signatures[known]
    weights, rng = np.zeros((x.shape[1], classes.shape[1]), np.float32), np.random.default_rng(0)
    for step in range(1, _SJE_STEPS[-1] + 1):
        batch = rng.integers(len(x), size=_SJE_BATCH_SIZE)
        margins = labels[batch, None] != np.arange(len(known))
        rivals = (x[batch] @ (weights @ classes.T) + margins).argmax(axis=1)
        weights = weights + _SJE_RATE / len(batch) * x[batch].T @ (classes[labels[batch]] - classes[rivals])
        if step in _SJE_STEPS:
            yield weights


def tuned(candidates: Candidates, study: Study) -> Floats:
    """[style size, classes], at the setting that does best on a quarter of the seen classes when left out."""
    left_out = study.seen_labels[::_VALIDATION_EVERY]
    rest, validation = np.setdiff1d(study.seen_labels, left_out), study.training.among(left_out)

    def accuracy(weights: Floats) -> float:
        answers = left_out[(validation.styles @ (weights @ study.signatures[left_out].T)).argmax(axis=1)]
        return share_by_class(answers == validation.labels, validation.labels, validation.names).value

    best = np.argmax([accuracy(each) for each in candidates(study.training.among(rest), study.signatures)])
    return list(candidates(study.training, study.signatures))[best] @ study.signatures.T
