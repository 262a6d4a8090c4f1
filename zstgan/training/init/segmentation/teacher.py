"""Foreground masks and parts from a self-supervised transformer's patch tokens.

The kinds of token that lie at the centre more than at the border are the subject. A linear probe learns that,
and each image's own colours sharpen its edge. Parts are clusters of tokens (Amir et al., 2021).
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.training.statistics import spherical_kmeans

_KINDS = 64
_REFITS = 2
_COLOUR_LEVELS = 12
_PART_FIRMNESS = 20.0


class Teacher:
    def __init__(self, images: Tensor, tokens: Tensor, parts: int, rng: torch.Generator) -> None:
        """Fitted on images and their [N, channels, side, side] tokens."""
        points = _points(tokens)
        self._centre = points.mean(dim=0)
        points = points - self._centre
        centrality = _centrality(points, tokens.shape[2], rng)
        self._probe = fit_probe(points, (centrality > 0.6).float(), (centrality > 0.72) | (centrality < 0.45))
        # The first answer takes the subject's outer reaches, which are often at the border, for background.
        for _ in range(_REFITS):
            inside = self._shares(images, tokens)
            self._probe = fit_probe(points, (inside > 0.5).float(), (inside > 0.7) | (inside < 0.1))
        inside = self._shares(images, tokens)
        within = _points(_less_subject_mean(tokens, inside.view_as(tokens[:, :1])))
        self._parts = spherical_kmeans(within[inside >= 0.7 * inside.max()], parts, rng)

    def mask(self, images: Tensor, tokens: Tensor) -> Tensor:
        logits = (_points(tokens) - self._centre) @ self._probe[:-1] + self._probe[-1]
        return _sharpen(logits.view_as(tokens[:, :1]), images)

    def parts(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """Shares at an eighth of the mask's size."""
        within = F.normalize(_less_subject_mean(tokens, F.adaptive_avg_pool2d(mask, tokens.shape[2])))
        similarity = F.interpolate(
            F.conv2d(within, self._parts[:, :, None, None]), mask.shape[2] // 8, mode="bilinear"
        )
        return (_PART_FIRMNESS * similarity).softmax(dim=1)

    def _shares(self, images: Tensor, tokens: Tensor) -> Tensor:
        """The share of each token's patch that is foreground."""
        masks = (self.mask(*chunk) for chunk in zip(images.split(32), tokens.split(32), strict=True))
        return torch.cat([F.adaptive_avg_pool2d(mask, tokens.shape[2]) for mask in masks]).flatten()


def _points(tokens: Tensor) -> Tensor:
    return tokens.permute(0, 2, 3, 1).flatten(0, 2)


def _less_subject_mean(tokens: Tensor, inside: Tensor) -> Tensor:
    """Subtracts the subject's mean token, which encodes its class, and leaves what encodes the part."""
    weights = inside + 1e-3
    return tokens - (tokens * weights).sum(dim=(2, 3), keepdim=True) / weights.sum(dim=(2, 3), keepdim=True)


def _centrality(points: Tensor, side: int, rng: torch.Generator) -> Tensor:
    """For each token, how much more often its cluster is at the centre than at the border, from 0 to 1."""
    axis = torch.linspace(-1, 1, side, device=points.device).abs()
    centre, border = torch.hypot(axis[:, None], axis) < 0.55, torch.maximum(axis[:, None], axis) > 0.9
    kinds = (points @ spherical_kmeans(points, _KINDS, rng).T).argmax(dim=1).view(-1, side, side)
    inner, outer = (
        torch.bincount(kinds[:, zone].flatten(), minlength=_KINDS) / zone.sum().clamp(min=1) + 1e-6
        for zone in (centre, border)
    )
    return (inner / (inner + outer))[kinds.flatten()]


def fit_probe(points: Tensor, answers: Tensor, is_sure: Tensor) -> Tensor:
    """A logistic regression's weights, then its bias."""
    stride = 1 + len(points) // 60_000
    points, answers, is_sure = points[::stride].contiguous(), answers[::stride], is_sure[::stride].float()
    probe = points.new_zeros(points.shape[1] + 1, requires_grad=True)
    search = torch.optim.LBFGS([probe], max_iter=40, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        search.zero_grad()
        errors = F.binary_cross_entropy_with_logits(points @ probe[:-1] + probe[-1], answers, is_sure)
        total = errors / (is_sure.mean() + 1e-6) + 0.02 * probe[:-1].square().sum()
        torch.autograd.backward(total)
        return total

    search.step(loss)
    return probe.detach()


def _sharpen(logits: Tensor, images: Tensor) -> Tensor:
    """A token that only touches the subject counts as subject. Near the edge, colour decides."""
    coarse = F.interpolate(logits, images.shape[2:], mode="bilinear").clamp(-5, 5)
    shrunk = F.interpolate(logits, scale_factor=4.0, mode="bilinear").clamp(-5, 5)
    shrunk = F.interpolate(-F.max_pool2d(-shrunk, 5, 1, 2), images.shape[2:], mode="bilinear")
    coarse = refined = torch.where(coarse > 0, torch.lerp(coarse, shrunk, 0.55), coarse)
    red, green, blue = ((images + 1) / 2 * (_COLOUR_LEVELS - 0.01)).long().flatten(2).unbind(1)
    bins = (red * _COLOUR_LEVELS + green) * _COLOUR_LEVELS + blue

    def log_frequency(weights: Tensor) -> Tensor:
        counts = weights.new_ones(len(weights), _COLOUR_LEVELS**3).scatter_add(1, bins, weights)
        return (counts / counts.sum(dim=1, keepdim=True)).log()

    for _ in range(3):
        inside = torch.sigmoid(2 * refined).flatten(1)
        evidence = (log_frequency(inside) - log_frequency(1 - inside)).clamp(-3.5, 3.5).gather(1, bins)
        refined = coarse + F.avg_pool2d(evidence.view(coarse.shape), 3, 1, 1)
    return torch.sigmoid(2 * refined)
