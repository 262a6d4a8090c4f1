"""f-CLSWGAN (Xian et al., 2018): stage 1 with E_v and C frozen and no anchor, on class signatures.

Its generator is its own, so that the baseline stands still when E_a changes. It starts from a closed form:
from random weights, a minute of training would leave it far behind the linear baselines.
"""

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from torch import Tensor, nn

from zstgan import ops
from zstgan.config import Architecture
from zstgan.evaluation.softmax import Synthesiser, fit_softmax
from zstgan.evaluation.study import Study
from zstgan.nets.critics import StyleCritic
from zstgan.nets.layers import unit_power
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import Floats
from zstgan.training.losses.terms import frozen
from zstgan.training.statistics import less_class_means, principal_axes

_EPOCHS = 40
_MOST_STEPS = 2000
_CRITIC_STEPS = 5
_BATCH_SIZE = 128
_RATE = 3e-4
_PENALTY_WEIGHT = 10.0
_CLASS_WEIGHT = 0.01
_NOISE_SIZE = 32
_HIDDEN_WIDTH = 512
_LEAK = 0.2
_RIDGES = (0.02, 0.1, 0.3, 1.0, 3.0)
_FOLDS = 8


class _Generator(nn.Module):
    """A linear map of the signature, which a two-layer MLP corrects and adds noise to."""

    def __init__(self, signature_size: int, shape: Architecture) -> None:
        super().__init__()
        self.unit_styles = shape.unit_styles
        self.linear = nn.Linear(signature_size, shape.style_size)
        self.hidden = nn.Linear(signature_size + _NOISE_SIZE, _HIDDEN_WIDTH)
        self.output = nn.Linear(_HIDDEN_WIDTH, shape.style_size)

    def forward(self, signatures: Tensor) -> Tensor:
        hidden = self.hidden(torch.cat([signatures, torch.randn(len(signatures), _NOISE_SIZE)], dim=1))
        styles: Tensor = self.linear(signatures) + self.output(F.leaky_relu(hidden, _LEAK))
        return unit_power(styles) if self.unit_styles else styles

    @torch.no_grad()
    def fit(self, signatures: Tensor, styles: Tensor, labels: Tensor) -> None:
        """The linear map regresses the styles, and the noise moves them as those of one class differ."""
        weights = torch.from_numpy(_regression(signatures.numpy(), styles.numpy(), labels.numpy()))
        power = (signatures @ weights.T).square().mean() + 1e-8
        self.linear.weight.copy_(weights * (styles.square().mean() / power).sqrt())
        variances, axes = principal_axes(less_class_means(styles, labels))
        # Two hidden units carry each noise value z, as leaky(z) - leaky(-z).
        signs = torch.kron(torch.tensor([[1.0], [-1.0]]), torch.eye(min(_NOISE_SIZE, len(variances))))
        units, count = signs.shape
        self.hidden.weight[:units] = F.pad(signs, (self.hidden.in_features - count, 0))
        for values in (self.linear.bias, self.hidden.bias[:units], self.output.weight, self.output.bias):
            values.zero_()
        self.output.weight[:, :units] = (axes * variances.sqrt())[:, :count] @ signs.T / (1 + _LEAK)


def _regression(signatures: Floats, styles: Floats, labels: NDArray[np.int64]) -> Floats:
    """The weights of the ridge regression that best predicts classes left out."""

    def agreement(ridge: Ridge) -> float:
        predicted = cross_val_predict(ridge, signatures, styles, cv=PredefinedSplit(labels % _FOLDS))
        return float((predicted * styles).sum() / (np.linalg.norm(predicted) + 1e-6))

    best = max((Ridge(len(styles) * ridge, fit_intercept=False) for ridge in _RIDGES), key=agreement)
    return np.asarray(best.fit(signatures, styles).coef_, np.float32)


def train_fclswgan(study: Study, architecture: Architecture, reporter: Reporter) -> Synthesiser:
    shape = Architecture(hidden_width=_HIDDEN_WIDTH).model_copy(
        update=architecture.model_dump(include={"style_size", "unit_styles"})
    )
    styles, labels = study.training.tensors()
    # Directions in which no seen class differs would meet weights that are still random.
    axes = np.linalg.svd(study.signatures[: study.seen_count], full_matrices=False).Vh
    signatures = torch.from_numpy(study.signatures @ axes.T) * len(axes) ** 0.5
    classifier = fit_softmax(study.training)
    generator, critic = _Generator(len(axes), shape), StyleCritic(shape, len(axes))
    generator.fit(signatures[labels], styles, labels)
    optimiser = torch.optim.Adam(
        [*generator.parameters(), *critic.parameters()], betas=(0.5, 0.99), fused=True
    )
    steps = min(_EPOCHS * len(styles) // _BATCH_SIZE, _MOST_STEPS)
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = _RATE * min(1.0, 2 * (1 - step / steps))
        batch = torch.randint(len(styles), (_BATCH_SIZE,))
        with torch.set_grad_enabled(step % _CRITIC_STEPS == 0):
            fake = generator(signatures[labels[batch]])
        score, real = critic.given(signatures[labels[batch]]), styles[batch]
        loss = score(fake.detach()).mean() - score(real).mean()
        loss += _PENALTY_WEIGHT * ops.gradient_penalty(score, real, fake.detach(), torch.rand(len(real)))
        if fake.requires_grad:
            with frozen(critic):
                loss += _CLASS_WEIGHT * F.cross_entropy(classifier(fake), labels[batch]) - score(fake).mean()
        torch.autograd.backward(loss)
        optimiser.step()
        optimiser.zero_grad()
        reporter.progress("Training f-CLSWGAN", step / steps)
    return lambda label, count: generator(signatures[label].expand(count, -1)).detach().numpy()
