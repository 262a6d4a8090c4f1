"""Fine-tuning's validation score: how like their targets the translations of held-out images are.

Images are compared by their colours and by the features of a network that gives no training loss, and
is not `evaluate`'s judge either.
"""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import chain, islice, zip_longest

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.config import RESNET
from zstgan.data.catalogue import Item
from zstgan.data.selection import is_described
from zstgan.nets.backbone import Backbone
from zstgan.nets.redrawing import Redrawer
from zstgan.reporting import SILENT
from zstgan.training.init.words import read_captions
from zstgan.training.inputs.examples import Examples
from zstgan.training.inputs.loading import load_examples
from zstgan.training.job import Job
from zstgan.training.networks import AnyNetworks
from zstgan.training.statistics import class_means

BY_EXAMPLE, BY_DESCRIPTION, OLD_CLASSES = "by example", "by description", "in the parent's classes"

Scores = dict[str, Tensor]
"""For each kind of target, a value for each drawing: on average 0 if nothing changed, and 1 if real."""

_MOST_HELD_OUT = 48
_PAIRS = 48
_OLD_CLASS_PAIRS = 24
_IMAGES_PER_CLASS = 12
_SIDE = 160
_COLOUR_LEVELS = 4
_LEAST_RANGE = 0.05
_OUTLIER_WEIGHT = 0.5


class Likeness:
    """Scores the same seeded pairs at every call, so that two models can be compared pair by pair."""

    @torch.no_grad()
    def __init__(
        self, job: Job, nets: AnyNetworks, training: Examples, old_styles: Tensor, *, described: bool
    ) -> None:
        """`old_styles` are those of the parent's classes. With `described`, descriptions are targets too."""
        self._nets, self._resnet = nets, Backbone(RESNET).to(training.device)
        held = self._held = _held_out(job, nets, described=described)
        images = held.images(torch.arange(len(held)))
        self._subjects = [nets.subject_of(image) for image in images.split(1)]
        self._styles = torch.cat([nets.styles_of(chunk) for chunk in images.split(8)])

        rng, labels = random.Random(job.seed), held.labels.tolist()
        others = [[row for row, label in enumerate(labels) if label != own] for own in labels]
        self._targets = [rng.sample(rows, min(len(rows), -(-_PAIRS // len(held)))) for rows in others]
        turns = range(_OLD_CLASS_PAIRS if len(old_styles) > 1 else 0)
        self._old_pairs = [(turn % len(held), rng.randrange(len(old_styles))) for turn in turns]
        self._old_styles = old_styles

        members = [(training.labels == label).nonzero()[:_IMAGES_PER_CLASS, 0] for label in set(labels)]
        known = torch.cat([self._features(training.images(rows)) for rows in members])
        self._mean, self._gain = known.mean(dim=0), _gains(known, [_COLOUR_LEVELS**3, *self._resnet.channels])
        known = self._standard(known)
        self._usual_length = known.norm(dim=1).quantile(0.9)
        means = class_means(F.normalize(known), training.labels[torch.cat(members)])
        self._classes = F.normalize(means[held.labels])
        nearness = torch.cat([self._nearness(chunk) for chunk in images.split(8)])
        self._untouched = torch.cat([row[to] for row, to in zip(nearness, self._targets, strict=True)]).mean()
        self._range = (nearness.diagonal().mean() - self._untouched).clamp(min=_LEAST_RANGE)

    @torch.no_grad()
    def __call__(self, redrawer: Redrawer) -> Scores:
        nets, held, styles = self._nets, self._held, {BY_EXAMPLE: self._styles}
        if held.descriptions is not None and nets.attribute_encoder is not None:
            noise = self._styles.new_zeros(len(held), nets.architecture.noise_size)
            styles[BY_DESCRIPTION] = nets.attribute_encoder(held.descriptions[0], noise)
        scores = defaultdict(list)
        for kind in styles:
            for row, targets in enumerate(self._targets):
                drawn = self._draw(redrawer, row, styles[kind][targets])
                nearness = self._nearness(drawn)[:, targets].diagonal()
                scores[kind].append((nearness - self._untouched) / self._range)
        for row, target in self._old_pairs:
            scores[OLD_CLASSES].append(self._old_class_score(redrawer, row, self._old_styles[target, None]))
        return {kind: torch.cat(values).cpu() for kind, values in scores.items()}

    def _old_class_score(self, redrawer: Redrawer, row: int, style: Tensor) -> Tensor:
        """There are no images of such a class to compare with, so E_v reads the style back."""
        subject, centre = self._subjects[row], self._old_styles.mean(dim=0)
        shown = self._nets.visual_encoder(self._draw(redrawer, row, style), *subject[:2])
        return F.cosine_similarity(shown - centre, style - centre)

    def _draw(self, redrawer: Redrawer, row: int, styles: Tensor) -> Tensor:
        return redrawer.in_styles(self._held.images(torch.tensor([row])), styles, self._subjects[row])

    def _nearness(self, images: Tensor) -> Tensor:
        """[images, held-out images]: the cosine to each one's class, less a penalty for outliers.

        By its cosine alone, a ruined image would lie halfway between any two classes.
        """
        features = self._standard(self._features(images))
        outlier_penalty = F.relu(features.norm(dim=1, keepdim=True) / self._usual_length - 1)
        nearness: Tensor = F.normalize(features) @ self._classes.T - _OUTLIER_WEIGHT * outlier_penalty
        return nearness

    def _features(self, images: Tensor) -> Tensor:
        if images.shape[2] > _SIDE:
            images = F.interpolate(images, _SIDE, mode="bilinear", antialias=True)
        return torch.cat([_colours(images), *(x.mean(dim=(2, 3)) for x in self._resnet(images))], dim=1)

    def _standard(self, features: Tensor) -> Tensor:
        return (features - self._mean) * self._gain


def _colours(images: Tensor) -> Tensor:
    """The root of a soft histogram. A classifier sees more of the outline, which no model can change."""
    levels = torch.linspace(-1, 1, _COLOUR_LEVELS, device=images.device)
    distances = (images.flatten(2)[..., None] - levels).abs() / (levels[1] - levels[0])
    shares = torch.einsum("npr,npg,npb->nrgb", *F.relu(1 - distances).unbind(1)) / distances.shape[2]
    return shares.flatten(1).sqrt()


def _gains(features: Tensor, sizes: list[int]) -> Tensor:
    """Scales each layer's features to a variance that grows as the root of their number, so none rules."""
    groups = features.var(dim=0).split(sizes)
    return torch.cat([(group.sum() / len(group) ** 0.5 + 1e-9).rsqrt().expand_as(group) for group in groups])


def _held_out(job: Job, nets: AnyNetworks, *, described: bool) -> Examples:
    """The held-out images, loaded and cropped as the training images are."""
    selection, kind = job.selection, job.selection.kind if described else None
    items = _from_each_class(replace(selection.catalogue, items=selection.partition.held_out).by_class)
    classes = replace(selection.catalogue, items=items).by_class.values()
    if kind is not None and not all(is_described(selection.catalogue, each, kind) for each in classes):
        kind = None
    selection = replace(selection, partition=replace(selection.partition, training=items), kind=kind)
    examples, found = load_examples(selection, job.recipe, job.ranks.device, lambda: True, SILENT)
    read_captions(nets.word_encoder, found, examples)
    job.family.cache_features(nets, examples, SILENT)
    return examples


def _from_each_class(by_class: dict[str, list[Item]]) -> tuple[Item, ...]:
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_class.values())))
    return tuple(islice(in_turn, _MOST_HELD_OUT))
