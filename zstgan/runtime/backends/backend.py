"""A backend is one call, `run(graph, inputs)`. docs/deployment.md lists the graphs and their inputs."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError

Floats = NDArray[np.float32]
Inputs = Mapping[str, NDArray[Any]]
"""A graph's inputs by name. Each has one row for each image."""
Graph = Callable[[Inputs], NDArray[Any]]
"""A loaded network: its inputs by name to its one output. It ignores any that the network does not use."""

GPU_GRAPHS = ("redraw", "finder")
"""The graphs that run for every photo. The style encoders run once for each target, and stay on the CPU."""


class Unavailable(ZstganError):
    """This folder or this machine lacks what a backend needs. `auto` goes on to the next."""


class GpuUnusable(Unavailable):
    """The backend is installed and fits the folder, but fails on this GPU. `auto` warns as it goes on."""


class Backend:
    def __init__(self, name: str, device: str, precision: str, load: Callable[[str], Graph]) -> None:
        self.name, self.device, self.precision = name, device, precision
        self.graph = cache(load)
        """Loads a graph on first use."""

    def run(self, graph: str, inputs: Inputs) -> NDArray[Any]:
        return self.graph(graph)(inputs)
