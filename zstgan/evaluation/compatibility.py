"""The two baselines that score a style x against a class's signature a as x' W a."""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np

from zstgan.evaluation.figures import share_by_class
from zstgan.evaluation.study import Labelled, Study
from zstgan.runtime.backends.backend import Floats

Candidates = Callable[[Labelled, Floats], Iterator[Floats]]
"""From training styles and every class's signature, W at each setting of a method."""

_RIDGES = (0.01, 0.1, 1.0, 10.0)
_SJE_STEPS = (50, 100, 200, 400, 800, 1600)
_SJE_BATCH_SIZE = 128
_SJE_RATE = 1.0
_VALIDATION_EVERY = 4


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
