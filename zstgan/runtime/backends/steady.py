"""Pads batches to a few fixed sizes, since each new shape costs an algorithm search and a CUDA graph."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zstgan.runtime.backends.backend import Graph, Inputs

_CALLS_UNTIL_STEADY = 3

Shapes = tuple[tuple[int, ...], ...]


def sides_of(inputs: Inputs) -> tuple[int, int]:
    """The height and width of the images in a graph's inputs, or 1 and 1 if it takes none."""
    planes = (x.shape[1:3] if name == "pixels" else x.shape[2:] for name, x in inputs.items() if x.ndim == 4)
    height, width = max(planes, default=(1, 1))
    return height, width


def steady_parts(inputs: Inputs, most_rows: int, least_rows: int = 1) -> Iterator[tuple[int, Inputs]]:
    """Splits a batch into parts padded to 1, 4, 8, 16... or `most_rows`. Yields (real rows, part)."""
    count = len(next(iter(inputs.values())))
    for start in range(0, count, most_rows):
        rows = min(most_rows, count - start)
        padded = min(most_rows, max(least_rows, 1 if rows == 1 else max(4, 1 << (rows - 1).bit_length())))
        repeated = np.arange(start, start + padded).clip(max=count - 1)
        span = slice(start, start + rows) if padded == rows else repeated  # A slice makes no copy.
        yield rows, {name: np.require(x[span], requirements=["C", "W"]) for name, x in inputs.items()}


class SteadyGraph:
    """Runs a batch in padded parts. Up to `most_shapes` recurring shapes each get a dedicated graph."""

    def __init__(
        self, general: Graph, dedicate: Callable[[], Graph], most_rows: int, most_shapes: int
    ) -> None:
        self._general, self._dedicate = general, dedicate
        self._most_rows, self._most_shapes = most_rows, most_shapes
        self._calls: Counter[Shapes] = Counter()
        self._dedicated: dict[Shapes, Graph] = {}
        self._turn = threading.Lock()

    def __call__(self, inputs: Inputs) -> NDArray[Any]:
        with self._turn:
            parts = steady_parts(inputs, self._most_rows)
            results = [self._graph_for(part)(part)[:rows] for rows, part in parts]
        return results[0] if len(results) == 1 else np.concatenate(results)

    def _graph_for(self, part: Inputs) -> Graph:
        shapes = tuple(values.shape for values in part.values())
        self._calls[shapes] += 1
        if self._calls[shapes] == _CALLS_UNTIL_STEADY and len(self._dedicated) < self._most_shapes:
            self._dedicated[shapes] = self._dedicate()
        return self._dedicated.get(shapes, self._general)
