"""Teaches a whole-frame model's E_v to mask the foreground, without labels.

The teacher's patch tokens are clustered, and the clusters that tend to lie in the middle are the foreground.
Each image's colour histogram sharpens that mask, and the head learns to predict it from the backbone.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.standardise import fit_each
from zstgan.nets.transformer import Transformer
from zstgan.nets.visual import BackboneEncoder
from zstgan.training.init.preparation import Preparation
from zstgan.training.networks import Networks

_PIXELS = 768 * 128 * 128
_TEACHER_SIDE = 224
_KINDS = 32
_CLUSTERING_ROUNDS = 10
_ROUNDS = 3
_BATCH_SIZE = 16
_COLOUR_BINS = 14


def teach_foreground_head(nets: Networks[BackboneEncoder, Any, Any], given: Preparation) -> None:
    """Trains the foreground head, and measures the statistics that standardise the backbone's maps.

    An inherited head learns again too: one that knows flowers takes any bright patch for the subject.
    """
    encoder, examples, rng = nets.visual_encoder, given.examples, given.rng
    size = examples.pixels.shape[1]
    chosen = torch.randperm(len(examples), generator=rng)[: _PIXELS // max(size, 128) ** 2]
    teacher = Transformer(
        encoder.architecture.guide, min(2 * size, _TEACHER_SIDE), encoder.architecture.guide_depths
    ).to(examples.device)
    with torch.no_grad():
        chunks = [[*encoder.raw_maps(x), teacher(x)[-1]] for x in map(examples.images, chosen.split(16))]
        *maps, patches = (torch.cat(level) for level in zip(*chunks, strict=True))
        colours = maps[0]
        fit_each(encoder.standardise_maps, maps)
        for level, standardise in enumerate(encoder.standardise_maps):
            maps[level] = standardise(maps[level])
    maps.pop()  # The head does not read the coarsest.

    guess = answer = torch.sigmoid(F.interpolate(_central_kinds(patches, rng), size // 4, mode="bilinear"))
    optimiser, steps = (
        torch.optim.Adam(encoder.finder.parameters()),
        -(-given.recipe.subject_steps // _ROUNDS),
    )
    for turn in range(_ROUNDS):
        wanted = _sharpen((guess + answer) / 2, colours)
        for step in range(steps):
            optimiser.param_groups[0]["lr"] = 1e-2 * (1 - step / steps)
            batch = torch.randint(len(chosen), (_BATCH_SIZE,), generator=rng)
            loss = F.binary_cross_entropy_with_logits(encoder.finder([x[batch] for x in maps]), wanted[batch])
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            optimiser.step()
        answer = encoder.subject(maps)
        given.reporter.progress("Finding subjects", (turn + 1) / _ROUNDS)
    optimiser.zero_grad()


def _central_kinds(patches: Tensor, rng: torch.Generator) -> Tensor:
    """A logit for each patch: whether its cluster tends to lie in the middle of images."""
    count, _, side, _ = patches.shape
    points = patches.permute(0, 2, 3, 1).flatten(0, 2)
    points = F.normalize((points - points.mean(dim=0)) / (points.std(dim=0) + 1e-6))
    kinds = points[torch.randperm(len(points), generator=rng)[:_KINDS]]
    for _ in range(_CLUSTERING_ROUNDS):
        members = F.one_hot((points @ kinds.T).argmax(dim=1), len(kinds)).float()
        kinds = F.normalize(members.T @ points)

    axis = (torch.arange(side, device=patches.device) + 0.5) / side - 0.5
    middle = torch.sigmoid(12 * (0.42 - torch.hypot(axis[:, None], axis))).flatten().repeat(count)
    centrality = (15 * points @ kinds.T).softmax(dim=1) @ (middle @ members / (members.sum(dim=0) + 1e-6))
    threshold = centrality.mean()
    for _ in range(_CLUSTERING_ROUNDS):  # Midway between the two groups, however unlike their sizes are.
        above = centrality > threshold
        threshold = (centrality[above].mean() + centrality[~above].mean()).nan_to_num() / 2
    return (4 * (centrality - threshold) / (centrality.std() + 1e-6)).view(count, 1, side, side)


def _sharpen(subject: Tensor, colours: Tensor) -> Tensor:
    """Positions of like colour in one image vote on each other."""
    red, green, blue = (
        ((colours + 1) / 2 * _COLOUR_BINS).long().clamp(0, _COLOUR_BINS - 1).flatten(2).unbind(1)
    )
    bins = (red * _COLOUR_BINS + green) * _COLOUR_BINS + blue

    def total_of_like_colours(values: Tensor) -> Tensor:
        histogram = values.new_zeros(len(values), _COLOUR_BINS**3).scatter_add(1, bins, values)
        blurred = F.avg_pool3d(histogram.view(-1, 1, *[_COLOUR_BINS] * 3), 3, stride=1, padding=1)
        return blurred.flatten(1).gather(1, bins)

    prior = subject.flatten(1)
    vote = total_of_like_colours(prior) / total_of_like_colours(torch.ones_like(prior))
    return torch.sigmoid(torch.logit(vote, eps=0.02) + torch.logit(prior, eps=0.02)).view(subject.shape)
