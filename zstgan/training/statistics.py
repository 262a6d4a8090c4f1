"""Statistics of rows of samples: class means, principal axes and clusters."""

import torch
import torch.nn.functional as F
from torch import Tensor

MOST_ROWS = 16_384

_ROUNDS = 20
_MOST_POINTS = 50_000


def thinned(rows: Tensor) -> Tensor:
    """Evenly spaced rows: enough to fit by, and few enough to copy however large the data set is."""
    return rows[:: -(-len(rows) // MOST_ROWS)]


def within_class_damping(samples: Tensor, labels: Tensor, start: float) -> Tensor:
    """A matrix that damps each direction whose variance within a class is over `start` times the mean.

    It is a softened within-class covariance normalisation (Hatch et al., 2006).
    """
    variances, axes = principal_axes(less_class_means(samples, labels))
    return axes / (variances + start * variances.mean() + 1e-4).sqrt()


def class_means(samples: Tensor, labels: Tensor) -> Tensor:
    labels = labels.to(samples.device)
    totals = samples.new_zeros(int(labels.max()) + 1, samples.shape[1]).index_add(0, labels, samples)
    return totals / torch.bincount(labels)[:, None]


def less_class_means(samples: Tensor, labels: Tensor) -> Tensor:
    return samples - class_means(samples, labels)[labels]


def principal_axes(samples: Tensor) -> tuple[Tensor, Tensor]:
    """Variances, largest first, and their axes as columns."""
    covariance = samples.T @ samples / len(samples)
    try:
        variances, axes = torch.linalg.eigh(covariance)
    except torch.linalg.LinAlgError:  # type: ignore[attr-defined]
        # With few samples most variances are zero, which fp32 can fail on.
        variances, axes = (x.to(samples) for x in torch.linalg.eigh(covariance.double()))
    return variances.flip(0).clamp(min=0), axes.flip(1)


def spherical_kmeans(points: Tensor, count: int, rng: torch.Generator) -> Tensor:
    """`count` unit vectors (Dhillon and Modha, 2001). With fewer points than that, some repeat."""
    points = F.normalize(points[torch.randperm(len(points), generator=rng)[:_MOST_POINTS]])
    centres = points[torch.arange(count) % len(points)]
    for _ in range(_ROUNDS):
        centres = F.normalize((1e-3 * centres).index_add(0, (points @ centres.T).argmax(dim=1), points))
    return centres
