"""Teaches the word encoder, which then reads every caption for the stages that follow."""

from itertools import count

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor

from zstgan.data.descriptions import Described, Words
from zstgan.nets.words import WordEncoder
from zstgan.training.init.preparation import Preparation
from zstgan.training.inputs.examples import Examples
from zstgan.training.statistics import thinned, within_class_damping

_TIME_SHARE = 0.04
_BATCH_SIZE = 128
_EPOCHS = 6
_LEAST_STEPS = 150
_LEARNING_RATE = 3e-3
_WARM_UP_STEPS = 30
_DROPOUT = 0.2
_CONTRAST_WEIGHT = 0.3
_TEMPERATURE = 0.125
_CHUNK = 256


def teach_words(encoder: WordEncoder, words: Words, styles: Tensor, given: Preparation) -> None:
    """Trains the word encoder to predict an image's style from a caption, with a contrastive loss too.

    The second is measured with what varies within a class damped, or colour would be all that it learns.
    """
    examples, rng, captions = given.examples, given.rng, torch.from_numpy(words.captions)
    vectors = torch.from_numpy(words.vectors[: words.trained]).to(examples.device)
    # Word vectors share a large mean, which would swamp the first layer. It is folded in afterwards.
    centre, spread = vectors.mean(dim=0), vectors.std(dim=0, correction=0).mean() + 1e-6
    vectors = (vectors - centre) / spread
    damping = within_class_damping(thinned(styles), thinned(examples.labels), 0.3)

    def traits(offsets: Tensor) -> Tensor:
        return F.normalize(offsets @ damping)

    steps = max(_LEAST_STEPS, _EPOCHS * captions.shape[0] * captions.shape[1] // _BATCH_SIZE)
    progress = given.budget.preparation(min(steps, given.recipe.word_steps), _TIME_SHARE)
    optimiser, spent = torch.optim.AdamW(encoder.parameters(), weight_decay=0.05, fused=True), 0.0
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(rng.initial_seed())
        for step in count(1):
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(step / _WARM_UP_STEPS, 1) * (1 - spent)
            rows = examples.sample(_BATCH_SIZE, rng)
            said = captions[torch.randint(len(captions), rows.shape, generator=rng), rows]
            expected = encoder.expected_offsets(vectors, said.to(examples.device), _DROPOUT)
            real = styles[rows] - encoder.mean
            matches = (traits(expected) @ traits(real).T / _TEMPERATURE).log_softmax(dim=1).diagonal()
            torch.autograd.backward(F.mse_loss(expected, real) - _CONTRAST_WEIGHT * matches.mean())
            optimiser.step()
            optimiser.zero_grad()
            given.reporter.progress("Learning words", spent := progress(step))
            if spent >= 1:
                break
    with torch.no_grad():
        encoder.word.weight.div_(spread)
        encoder.word.bias.sub_(encoder.word.weight @ centre)


@torch.no_grad()
def read_captions(encoder: WordEncoder | None, described: Described | None, examples: Examples) -> None:
    """Encodes the captions with the trained word encoder, if the run has one."""
    if encoder is None or described is None or (words := described.words) is None:
        return
    assert examples.descriptions is not None
    vectors = torch.from_numpy(words.vectors).to(examples.device)

    def read(captions: NDArray[np.int32]) -> Tensor:
        chunks = torch.from_numpy(captions).split(_CHUNK)
        return torch.cat([encoder(vectors, chunk.to(examples.device)) for chunk in chunks])

    for descriptions, captions in zip(examples.descriptions, words.captions, strict=True):
        descriptions.copy_(read(captions))
    described.by_class.update({name: read(some).cpu().numpy() for name, some in words.by_class.items()})
