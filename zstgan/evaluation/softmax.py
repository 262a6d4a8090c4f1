"""The classifier that turns generated styles into zero-shot answers."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import nn

from zstgan.evaluation.study import Labelled
from zstgan.runtime.backend import Floats

Synthesiser = Callable[[int, int], Floats]
"""So many styles for the class with this label."""

_STYLES_PER_CLASS = 200
_STEPS = 600
_BATCH_SIZE = 512
_RATE = 1e-3
"""For 128 values of unit power."""


def synthesise(synthesiser: Synthesiser, labels: NDArray[np.int64]) -> Labelled:
    styles = np.concatenate([synthesiser(int(label), _STYLES_PER_CLASS) for label in labels])
    return Labelled(styles, labels.repeat(_STYLES_PER_CLASS))


def fit_softmax(examples: Labelled) -> nn.Linear:
    """A logit for each label up to the highest. A close fit to generated styles would not carry over to real
    ones, so the rate is low and the styles get noise as strong as themselves."""
    styles, labels = map(torch.from_numpy, examples)
    classifier = nn.Linear(styles.shape[1], int(labels.max()) + 1)
    for weights in classifier.parameters():
        nn.init.zeros_(weights)
    scale = float(styles.square().mean().sqrt())
    rate = _RATE / scale * (128 / styles.shape[1]) ** 0.5
    optimiser = torch.optim.Adam(classifier.parameters(), fused=True)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / _STEPS)
        batch = torch.randint(len(styles), (_BATCH_SIZE,))
        blurred = styles[batch] + scale * torch.randn(_BATCH_SIZE, styles.shape[1])
        optimiser.zero_grad()
        torch.autograd.backward(F.cross_entropy(classifier(blurred), labels[batch]))
        optimiser.step()
    return classifier.requires_grad_(False)
