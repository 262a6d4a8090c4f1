"""Closed-form first weights for the style encoders, which leave stage 1 little to do."""

from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Architecture
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.standardise import fit_each
from zstgan.nets.visual import PartsEncoder, StatisticsEncoder
from zstgan.nets.words import WordEncoder
from zstgan.training.inputs.examples import Examples
from zstgan.training.statistics import (
    MOST_ROWS,
    class_means,
    principal_axes,
    thinned,
    within_class_damping,
)

_MAP_WEIGHTS = (6.0, 1.5, 1.0, 1.0, 0.7)
_COLOUR_GAINS = (4.0, 4.0, 4.0, 1.5, 1.5, 1.5)
_OPPONENT_COLOURS = ((1.0, 1.0, 1.0), (1.0, -1.0, 0.0), (0.5, 0.5, -1.0))
_PART_COLOUR_GAINS = (1.5, 1.2, 1.2)
_PART_TEXTURE_GAIN = 0.6
_PART_IMAGES = 512
_DAMPING_FROM = 30.0
"""Damping more gives a style that the generator cannot follow."""
_DESCRIPTION_FLOOR = 3.0
_RIDGES = (0.02, 0.1, 0.3, 1.0, 3.0)
_FOLDS = 8
_COLOUR_STRETCH = 0.55
_PATTERN_STRETCH = 2.0
_REACH = 1.05
"""The furthest that a prediction is stretched, over the mean distance of images' styles from their centre."""
_COLOUR_HELD = 0.6


@torch.no_grad()
def fit_visual_head(encoder: StatisticsEncoder, statistics: Tensor, labels: Tensor) -> None:
    """The style is the subject's colour, then the main directions in which images differ.

    Directions that vary within a class (pose, light, framing) are damped first. That carries over to unseen
    classes, and unlike a projection on class means it leaves room for them.
    """
    statistics, labels = thinned(statistics), thinned(labels)
    sizes = torch.tensor(encoder.statistic_sizes)
    weights = torch.tensor(_MAP_WEIGHTS).repeat_interleave(sizes).to(statistics.device)
    samples = encoder.standardise(statistics)[:, : len(weights)] * weights
    damping = within_class_damping(samples, labels, _DAMPING_FROM)

    colours, architecture = len(_COLOUR_GAINS), encoder.architecture
    variances, axes = principal_axes(samples @ damping)
    count = min(architecture.style_size - architecture.part_values - colours, len(variances))
    deviations = (variances[:count] + 1e-4 * variances[0] + 1e-12).sqrt()
    # Half whitened, to unit variance on the whole.
    directions = weights[:, None] * (damping @ axes[:, :count]) / (deviations * deviations.mean()).sqrt()
    encoder.head.weight.zero_()
    encoder.head.bias.zero_()
    # Colour varies within many classes, yet it is the first thing that a viewer compares.
    encoder.head.weight[:colours, :colours] = torch.diag(torch.tensor(_COLOUR_GAINS))
    encoder.head.weight[colours : colours + count, : len(weights)] = directions.T
    if table := architecture.part_values:
        gains = torch.tensor([*_PART_COLOUR_GAINS, *[_PART_TEXTURE_GAIN] * (architecture.part_size - 3)])
        encoder.head.weight[-table:, -table:] = torch.diag(gains.repeat(architecture.parts))


@torch.no_grad()
def fit_part_axes(encoder: PartsEncoder, segmenter: Segmenter, examples: Examples) -> None:
    """A part's row is its opponent colours, then the main directions of the features that colour leaves open.

    Also measures the statistics that standardise the backbone's maps.
    """
    chunks = examples.spread(_PART_IMAGES).split(32)
    mixed = examples.images(torch.cat(chunks)[:: len(chunks)])
    fit_each(encoder.standardise_maps, encoder.raw_maps(mixed))
    found = []
    for images in map(examples.images, chunks):
        raw = encoder.raw_maps(images)
        mask, parts, *_ = segmenter.segment(images, raw[1:])
        found.append(encoder.part_means(encoder.standardised(raw), F.avg_pool2d(mask, 4), parts))
    means = torch.cat(found)
    colours, features = (means - means.mean(dim=0)).flatten(0, 1).tensor_split([3], dim=1)
    by_colour = torch.linalg.pinv(colours) @ features
    axes = principal_axes(features - colours @ by_colour)[1][:, : encoder.part_axes.shape[1] - 3]
    encoder.part_axes.zero_()
    encoder.part_axes[:3] = torch.cat([axes.new_tensor(_OPPONENT_COLOURS).T, -by_colour @ axes], dim=1)
    encoder.part_axes[3:, 3:] = axes


@torch.no_grad()
def fit_description_scale(encoder: AttributeEncoder, descriptions: Tensor) -> None:
    """Scales descriptions to unit power overall, whatever the unit of each attribute.

    Among values that share a scale, one that hardly varies stays faint, as it is mostly error. The dimensions
    of an embedding share one. So do percentages like CUB's: dozens of columns from zero towards one ceiling.
    """
    samples, standardise = thinned(descriptions), encoder.standardise
    standardise.fit(samples, _DESCRIPTION_FLOOR)
    # A table's rows repeat. So do a class's captions, but their vectors have unit length.
    rows = samples.unique(dim=0)
    if len(rows) < 0.9 * len(samples) and (rows.norm(dim=1) - 1).abs().max() > 1e-3:
        (low, high), deviation = rows.aminmax(dim=0), samples.double().std(dim=0, correction=0).to(samples)
        shares = (low >= 0) & (low < high / 3) & ((rows > low) & (rows < high)).any(dim=0)
        floor = torch.zeros_like(deviation)
        if shares.sum() >= 32 and high[shares].quantile(0.95) > 0.8 * high[shares].max():
            floor = torch.where(shares, _DESCRIPTION_FLOOR * deviation[shares].median(), deviation)
        # Nothing is learnt of a constant, so its unit must not matter later. Noise is divided by the gain.
        standardise.gain.copy_(torch.where(low < high, 1 / (deviation + floor), 1e-20))
    if power := standardise(samples).square().mean():
        standardise.gain.div_(power.sqrt())


@torch.no_grad()
def fit_ridge(encoder: AttributeEncoder, descriptions: Tensor, styles: Tensor, labels: Tensor) -> None:
    """Regresses styles on [choices, images, size] descriptions, scaled up to the styles' own power.

    The ridge is the one that best predicts classes left out: a vector for each class needs a far firmer one
    than captions for each image.
    """
    linear, size, rows = encoder.linear, descriptions.shape[2], len(descriptions) * len(styles)
    assert linear is not None
    grams, moments = styles.new_zeros(_FOLDS, size, size), styles.new_zeros(_FOLDS, size, styles.shape[1])
    for choice, fold in product(descriptions, range(_FOLDS)):
        for part in (labels % _FOLDS == fold).nonzero()[:, 0].split(MOST_ROWS):
            standard = encoder.standardise(choice[part])
            grams[fold] += standard.T @ standard / rows
            moments[fold] += standard.T @ styles[part] / rows
    gram, moment, identity = grams.sum(dim=0), moments.sum(dim=0), torch.eye(size, device=styles.device)

    def correlation_when_left_out(ridge: float) -> float:
        # One at a time: torch's batched solver can return bad pivots after set_num_threads.
        systems = zip(gram - grams + ridge * identity, moment - moments, strict=True)
        solutions = torch.stack([torch.linalg.solve(*system) for system in systems])
        return float((solutions * moments).sum() / ((solutions * (grams @ solutions)).sum() + 1e-12).sqrt())

    solution = torch.linalg.solve(gram + max(_RIDGES, key=correlation_when_left_out) * identity, moment)
    power = (solution * (gram @ solution)).sum(dim=0).mean()
    linear.weight.copy_(solution.T * (styles.square().mean() / (power + 1e-8)).sqrt())
    linear.bias.zero_()


@torch.no_grad()
def fit_stretch(encoder: WordEncoder, architecture: Architecture, styles: Tensor) -> None:
    """Fits how far predicted styles are scaled from the mean: less for colours, which words describe well."""
    encoder.mean.copy_(styles.mean(dim=0))
    encoder.reach.copy_(_REACH * (thinned(styles) - encoder.mean).norm(dim=1).mean() + 1e-6)
    encoder.stretch.fill_(_PATTERN_STRETCH)
    encoder.stretch[: len(_COLOUR_GAINS)] = _COLOUR_STRETCH
    if table := architecture.part_values:
        encoder.stretch[-table:].view(architecture.parts, -1)[:, :3] = _COLOUR_STRETCH


@torch.no_grad()
def fit_variation(encoder: AttributeEncoder, styles: Tensor, labels: Tensor) -> None:
    """Fits E_a behind a word encoder, where it only adds noise: the variation among classes of one colour."""
    assert encoder.linear is not None
    nn.init.eye_(encoder.linear.weight)
    encoder.linear.bias.zero_()
    offsets = class_means(styles, labels) - styles.mean(dim=0)
    colours = offsets[:, :3]
    fit_noise(encoder, offsets - _COLOUR_HELD * colours @ torch.linalg.pinv(colours) @ offsets)


@torch.no_grad()
def fit_noise(encoder: AttributeEncoder, offsets: Tensor) -> None:
    """Gives E_a's noise the spread of `offsets`, which a short stage 1 would not learn.

    Two hidden units carry each noise value through the leaky ReLU, since leaky(z) - leaky(-z) is 1.2 z.
    """
    first, last = (encoder.get_parameter(f"layers.{index}.weight") for index in (0, 2))
    variances, axes = principal_axes(offsets)
    count = min(first.shape[1] - len(encoder.standardise.mean), len(first) // 4, len(variances))
    signs = torch.cat([torch.eye(count), -torch.eye(count)]).to(first)
    first[: 2 * count] = F.pad(signs, (first.shape[1] - count, 0))
    encoder.get_parameter("layers.0.bias")[: 2 * count] = 0
    last.zero_()  # Random weights would blur what the linear map says.
    encoder.get_parameter("layers.2.bias").zero_()
    last[:, : 2 * count] = (axes[:, :count] * variances[:count].sqrt()) @ signs.T / 1.2
