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
"""For styles of length 128 ** 0.5. It is low, since a close fit to generated styles does not carry over."""


def synthesise(synthesiser: Synthesiser, labels: NDArray[np.int64]) -> Labelled:
    styles = np.concatenate([synthesiser(int(label), _STYLES_PER_CLASS) for label in labels])
    return Labelled(styles, labels.repeat(_STYLES_PER_CLASS))


def fit_softmax(examples: Labelled) -> nn.Linear:
    """Gives a logit for each label up to the highest."""
    styles, labels = map(torch.from_numpy, examples)
    classifier = nn.Linear(styles.shape[1], int(labels.max()) + 1)
    for weights in classifier.parameters():
        nn.init.zeros_(weights)
    rate = _RATE * (128 / float(styles.square().sum(dim=1).mean())) ** 0.5
    optimiser = torch.optim.Adam(classifier.parameters(), fused=True)
    for step in range(_STEPS):
        optimiser.param_groups[0]["lr"] = rate * (1 - step / _STEPS)
        batch = torch.randint(len(styles), (_BATCH_SIZE,))
        optimiser.zero_grad()
        torch.autograd.backward(F.cross_entropy(classifier(styles[batch]), labels[batch]))
        optimiser.step()
    return classifier.requires_grad_(False)
