"""Teaches the subject finder without labels.

Subjects tend to lie in the middle and to differ in colour from what surrounds them. The finder first learns
that guess, which it can only fit by learning what subjects look like. Each picture's own colours then sharpen
its answer, and the sharper answer is the next round's lesson.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.subject import Standardise
from zstgan.nets.visual import BackboneEncoder
from zstgan.reporting import Reporter
from zstgan.training.examples import Examples

_PIXELS = 512 * 128 * 128
_ROUNDS = 4
_BATCH_SIZE = 16
_COLOUR_BINS = 14


def teach_subject_finder(
    encoder: BackboneEncoder,
    examples: Examples,
    steps: int,
    chance: torch.Generator,
    reporter: Reporter,
    *,
    is_new: bool,
) -> None:
    """For a new encoder, also measures the statistics that standardise the backbone's maps."""
    count = _PIXELS // examples.pixels.shape[1] ** 2
    chosen = torch.randperm(len(examples), generator=chance)[:count]
    with torch.no_grad():
        chunks = [encoder.raw_maps(examples.pictures(indices)) for indices in chosen.split(32)]
        maps = [torch.cat(level) for level in zip(*chunks, strict=True)]
        colours = maps[0]
        for level, standardise in enumerate(encoder.standardise_maps):
            assert isinstance(standardise, Standardise)
            if is_new:
                standardise.fit(maps[level])
            maps[level] = standardise(maps[level])
    maps.pop()  # The finder does not read the coarsest.

    lesson = _sharpen(_middle(colours), colours)
    optimiser = torch.optim.Adam(encoder.finder.parameters(), lr=1e-2)
    for turn in range(_ROUNDS):
        for _ in range(-(-steps // _ROUNDS)):
            batch = torch.randint(len(chosen), (_BATCH_SIZE,), generator=chance)
            loss = F.binary_cross_entropy_with_logits(encoder.finder([x[batch] for x in maps]), lesson[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
        lesson = _sharpen(encoder.subject(maps), colours)
        reporter.progress("Finding subjects", (turn + 1) / _ROUNDS)
    optimiser.zero_grad()


def _middle(colours: Tensor) -> Tensor:
    axis = torch.linspace(-0.5, 0.5, colours.shape[-1], device=colours.device)
    return torch.sigmoid(12 * (0.42 - torch.hypot(axis[:, None], axis))).expand_as(colours[:, :1])


def _sharpen(subject: Tensor, colours: Tensor) -> Tensor:
    """Positions of like colour in one picture vote on each other."""
    red, green, blue = (
        ((colours + 1) / 2 * _COLOUR_BINS).long().clamp(0, _COLOUR_BINS - 1).flatten(2).unbind(1)
    )
    bins = (red * _COLOUR_BINS + green) * _COLOUR_BINS + blue

    def total_of_like_colours(values: Tensor) -> Tensor:
        histogram = values.new_zeros(len(values), _COLOUR_BINS**3).scatter_add(1, bins, values)
        blurred = F.avg_pool3d(histogram.view(-1, 1, *[_COLOUR_BINS] * 3), 3, stride=1, padding=1)
        return blurred.flatten(1).gather(1, bins)

    belief = prior = subject.flatten(1)
    voters = total_of_like_colours(torch.ones_like(prior))
    for _ in range(2):
        vote = total_of_like_colours(belief) / voters
        belief = torch.sigmoid(torch.logit(vote, eps=0.02) + 0.5 * torch.logit(prior, eps=0.02))
    return belief.view(subject.shape)
