"""f-CLSWGAN (Xian et al., 2018): stage 1 with E_v and C frozen and no anchor, on class signatures.

Its generator is a new E_a, which starts from the same closed-form fits. From random weights, a minute of
training would leave it far behind the linear baselines.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan import ops
from zstgan.config import Architecture
from zstgan.evaluation.classifiers import Synthesiser, fit_softmax
from zstgan.evaluation.study import Study
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.critics import StyleCritic
from zstgan.reporting import Reporter
from zstgan.training.init.closed_form import fit_noise, fit_ridge
from zstgan.training.losses.terms import frozen
from zstgan.training.statistics import less_class_means

_EPOCHS = 40
_MOST_STEPS = 2000
_CRITIC_STEPS = 5
_BATCH_SIZE = 128
_RATE = 3e-4
_PENALTY_WEIGHT = 10.0
_CLASS_WEIGHT = 0.01


def train_fclswgan(study: Study, architecture: Architecture, reporter: Reporter) -> Synthesiser:
    shape = Architecture().model_copy(update=architecture.model_dump(include={"style_size", "unit_styles"}))
    styles, labels = study.training.tensors()
    # Directions in which no seen class differs would meet weights that are still random.
    axes = np.linalg.svd(study.signatures[: study.seen_count], full_matrices=False).Vh
    signatures = torch.from_numpy(study.signatures @ axes.T) * len(axes) ** 0.5
    classifier = fit_softmax(study.training)
    generator, critic = AttributeEncoder(shape, len(axes)), StyleCritic(shape, len(axes))
    fit_ridge(generator, signatures[None, labels], styles, labels)
    fit_noise(generator, less_class_means(styles, labels))

    def generate(wanted: Tensor) -> Tensor:
        made: Tensor = generator(signatures[wanted], torch.randn(len(wanted), shape.noise_size))
        return made

    optimiser = torch.optim.Adam(
        [*generator.parameters(), *critic.parameters()], betas=(0.5, 0.99), fused=True
    )
    steps = min(_EPOCHS * len(styles) // _BATCH_SIZE, _MOST_STEPS)
    for step in range(1, steps + 1):
        optimiser.param_groups[0]["lr"] = _RATE * min(1.0, 2 * (1 - step / steps))
        batch = torch.randint(len(styles), (_BATCH_SIZE,))
        with torch.set_grad_enabled(step % _CRITIC_STEPS == 0):
            fake = generate(labels[batch])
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
    return lambda label, count: generate(torch.full((count,), label)).detach().numpy()
