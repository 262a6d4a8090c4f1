"""The classifier that turns generated styles into zero-shot answers."""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from zstgan.evaluation.study import Labelled
from zstgan.runtime.backends.backend import Floats
from zstgan.training.statistics import class_means

Synthesiser = Callable[[int, int], Floats]
"""So many styles for the class with this label."""

_STYLES_PER_CLASS = 200
_STEPS = 200
_BATCH_SIZE = 512
_RATE = 3e-3
"""For 128 values."""
_SHARPNESS = 3.0
"""Low, because a close fit to generated styles would not carry over to real ones."""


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
