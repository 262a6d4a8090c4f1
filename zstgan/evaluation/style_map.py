"""One t-SNE of the unseen classes' styles, from E_v and E_a together, so that the two plots compare."""

from dataclasses import dataclass

import numpy as np
from sklearn.manifold import TSNE

from zstgan.evaluation.softmax import Synthesiser
from zstgan.evaluation.study import Study

_MOST_CLASSES = 20
_STYLES_PER_CLASS = 30
_PERPLEXITY = 30

Points = list[list[float]]


@dataclass(frozen=True)
class StyleMap:
    """By class, x and y from 0 to 1."""

    shown: dict[str, Points]
    described: dict[str, Points]


def map_styles(study: Study, described: Synthesiser, seed: int) -> StyleMap:
    labels = study.unseen_labels[:_MOST_CLASSES]
    groups = [study.unseen.styles[study.unseen.labels == label][:_STYLES_PER_CLASS] for label in labels]
    groups += [described(label, len(group)) for label, group in zip(labels, groups, strict=True)]
    styles = np.concatenate(groups)
    points = TSNE(perplexity=min(_PERPLEXITY, len(styles) / 4), random_state=seed % 2**32).fit_transform(
        styles
    )
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    parts = [part.tolist() for part in np.split(points, np.cumsum([len(group) for group in groups[:-1]]))]
    names = [study.classes[label] for label in labels]
    return StyleMap(
        *(dict(zip(names, half, strict=True)) for half in (parts[: len(names)], parts[len(names) :]))
    )
