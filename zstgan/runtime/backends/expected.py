"""The reference inputs and PyTorch outputs that an export stores, and the tolerances for its graphs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from zstgan.model.manifest import Precision
from zstgan.runtime.backends.backend import Graph, Inputs

MOST_LEVELS = 1.0
LEAST_DECIBELS = 40.0
FP16_DECIBELS = 50.0
"""A GPU uses fp16 if its PSNR against fp32 is at least this."""


@dataclass(frozen=True)
class Case:
    inputs: Inputs
    output: NDArray[Any]


Cases = dict[str, list[Case]]
"""By the graph's name."""


def write_cases(cases: Cases) -> bytes:
    return safetensors.numpy.save(
        {
            f"{graph}/{index}/{name}": np.ascontiguousarray(values)
            for graph in cases
            for index, case in enumerate(cases[graph])
            for name, values in {**case.inputs, "output": case.output}.items()
        }
    )


def read_cases(content: bytes) -> Cases:
    grouped: dict[tuple[str, str], dict[str, NDArray[Any]]] = {}
    for key, values in sorted(safetensors.numpy.load(content).items()):
        graph, index, name = key.split("/")
        grouped.setdefault((graph, index), {})[name] = values
    cases: Cases = {}
    for (graph, _), tensors in grouped.items():
        output = tensors.pop("output")
        cases.setdefault(graph, []).append(Case(tensors, output))
    return cases


@dataclass(frozen=True)
class Deviation:
    """A graph's error against PyTorch, in grey levels. For floats, a level is 1/255 of the output's range."""

    largest: float
    root_mean_square: float

    @classmethod
    def measure(cls, graph: Graph, cases: list[Case]) -> Self:
        """The worst error over `cases`. A NaN or a wrong shape counts as infinite."""
        largest = root_mean_square = 0.0
        for case in cases:
            actual = graph(case.inputs)
            if actual.shape != case.output.shape or not np.isfinite(actual).all():
                return cls(np.inf, np.inf)
            level = 1 if case.output.dtype == np.uint8 else max(np.ptp(case.output), 1e-6) / 255
            errors = np.abs(actual.astype(np.float64) - case.output) / level
            largest = max(largest, float(errors.max()))
            root_mean_square = max(root_mean_square, float(np.sqrt(np.square(errors).mean())))
        return cls(largest, root_mean_square)

    @property
    def decibels(self) -> float:
        return float(20 * (np.log10(255) - np.log10(max(self.root_mean_square, 1e-6))))

    def suits(self, precision: Precision) -> bool:
        return self.largest <= MOST_LEVELS if precision == "fp32" else self.decibels >= LEAST_DECIBELS

    def __str__(self) -> str:
        return f"{self.largest:.4f} levels, {self.decibels:.0f} dB"
