"""CUDA graphs, for work whose kernels take less time to run than Python takes to launch them."""

import dataclasses
import gc
from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor

from zstgan.driver import CAPTURE_LOCK, graphs_are_on

Inputs = TypeVar("Inputs")
Outputs = TypeVar("Outputs")

WARM_UP_CALLS = 3
_MOST_GRAPHS = 24


def uses_graphs(device: torch.device) -> bool:
    return device.type == "cuda" and graphs_are_on()


class GraphCapture:
    """Runs and captures work on a stream of its own, as CUDA requires. Its graphs share their memory."""

    def __init__(self, device: torch.device) -> None:
        self._stream, self._pool = torch.cuda.Stream(device), torch.cuda.graph_pool_handle()

    def run(self, work: Callable[[], Outputs]) -> Outputs:
        usual = torch.cuda.current_stream(self._stream.device)
        self._stream.wait_stream(usual)
        with torch.cuda.stream(self._stream):
            outputs = work()
        usual.wait_stream(self._stream)
        return outputs

    def record(self, work: Callable[[], Outputs]) -> Callable[[], Outputs]:
        """Does not do the work. What it returns does, and each time overwrites the same outputs."""
        gc.collect()  # An old graph that was collected in the middle of this capture would spoil it.
        graph = torch.cuda.CUDAGraph()
        capture = torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local")
        # A capture that fails does not give the caller's stream back.
        with torch.cuda.device(self._stream.device), torch.cuda.stream(self._stream), capture:
            outputs = work()

        def replay() -> Outputs:
            graph.replay()
            return outputs

        return replay


class GraphedFunction(Generic[Inputs, Outputs]):
    """Calls `function`, through a graph once inputs of the same kind have come a few times.

    Inputs and outputs are tensors, in any nest of tuples, dictionaries and dataclasses. Inputs are of one
    kind if everything but the tensors' values agrees. `function` must depend on nothing more, except for
    tensors that stay in place, such as weights. The first calls are real ones, so none is wasted or repeated;
    they also check the kernels, choose cuDNN's algorithms and make an optimiser's state.
    """

    def __init__(self, function: Callable[[Inputs], Outputs], capture: GraphCapture) -> None:
        self._function, self._capture = function, capture
        self._has_failed = False
        self._calls: Counter[Hashable] = Counter()
        self._graphs: dict[Hashable, tuple[Inputs, Callable[[], Outputs]]] = {}

    def __call__(self, inputs: Inputs) -> Outputs:
        given = _leaves(inputs)
        kind = tuple((leaf.shape, leaf.dtype) if isinstance(leaf, Tensor) else leaf for leaf in given)
        if kind not in self._graphs:
            self._calls[kind] += 1
            if self._calls[kind] <= WARM_UP_CALLS or len(self._graphs) == _MOST_GRAPHS or self._has_failed:
                return self._capture.run(lambda: self._function(inputs))
            fixed = _cloned(inputs)
            try:
                with CAPTURE_LOCK:
                    self._graphs[kind] = fixed, self._capture.record(lambda: self._function(fixed))
            except RuntimeError:  # As when another thread synchronises the device. No kernel has run.
                self._has_failed = True
            if self._has_failed:
                return self(inputs)
        places, replay = self._graphs[kind]
        for place, leaf in zip(_leaves(places), given, strict=True):
            if isinstance(place, Tensor):
                place.copy_(leaf)
        outputs: Outputs = _cloned(replay())
        return outputs


def _leaves(nest: Any) -> list[Any]:
    parts = vars(nest) if dataclasses.is_dataclass(nest) else nest
    if not isinstance(parts, tuple | dict):
        return [nest]
    return [leaf for part in (parts.values() if isinstance(parts, dict) else parts) for leaf in _leaves(part)]


def _cloned(nest: Any) -> Any:
    if isinstance(nest, tuple):
        return getattr(nest, "_make", tuple)(map(_cloned, nest))  # A named tuple stays one.
    if isinstance(nest, dict):
        return {name: _cloned(part) for name, part in nest.items()}
    if dataclasses.is_dataclass(nest) and not isinstance(nest, type):
        return dataclasses.replace(nest, **_cloned(vars(nest)))
    return nest.clone() if isinstance(nest, Tensor) else nest
