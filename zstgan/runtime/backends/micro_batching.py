"""Runs a torch network as a graph. A GPU gets micro-batches, so that copies overlap computation."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zstgan.errors import ZstganError
from zstgan.nets.devices import choose_device, upload
from zstgan.ops.cuda_graphs import GraphCapture, GraphedFunction, uses_graphs
from zstgan.runtime.backends.backend import GpuUnusable, Graph, Inputs
from zstgan.runtime.backends.steady import sides_of, steady_parts

_PART_PIXELS = 20 * 256 * 256
"""16 crops, or 8 scans."""

Network = Callable[[dict[str, Tensor]], Tensor]


def usable_device(name: str) -> torch.device:
    try:
        return choose_device(name)
    except ZstganError as error:
        raise GpuUnusable(str(error)) from error


def as_graph(network: Network, device: torch.device) -> Graph:
    return partial(_run_on_cpu, network) if device.type == "cpu" else MicroBatcher(network, device)


@torch.no_grad()
def _run_on_cpu(network: Network, inputs: Inputs) -> NDArray[Any]:
    return network({name: torch.tensor(values) for name, values in inputs.items()}).contiguous().numpy()


class MicroBatcher:
    """Splits a batch into micro-batches, and copies them in and out on streams of their own."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self._network: Network = lambda inputs: network(inputs).contiguous()
        self._device = device = torch.empty(0, device=device).device  # With its index, for the other thread.
        self._streams = torch.get_device_module(device)
        self._inward, self._outward = self._streams.Stream(device), self._streams.Stream(device)
        self._part_pixels = _PART_PIXELS
        self._graphed: Network | None = None
        # cuDNN's plans and cuBLAS's handle are a thread's own, and a capture cannot make them.
        self._thread = ThreadPoolExecutor(1)

    def __call__(self, inputs: Inputs) -> NDArray[Any]:
        return self._thread.submit(self._run_within_memory, inputs).result()

    def _run_within_memory(self, inputs: Inputs) -> NDArray[Any]:
        """Halves the micro-batch size, for good, whenever the GPU runs out of memory."""
        height, width = sides_of(inputs)
        while True:
            most_rows = 1 << (max(1, self._part_pixels // (height * width)).bit_length() - 1)
            try:
                return self._run(inputs, most_rows, self._network_for(height * width))
            except torch.OutOfMemoryError:
                self._graphed = None  # Its graphs hold memory.
            if most_rows == 1:
                raise GpuUnusable(
                    f"{self._device} has too little free memory for one image of {width} x {height}. "
                    'Use a smaller `size`, or `device="cpu"`.'
                )
            self._part_pixels = most_rows // 2 * height * width

    @torch.no_grad()  # A graph captured in inference mode would break the captures that are not.
    def _run(self, inputs: Inputs, most_rows: int, network: Network) -> NDArray[Any]:
        computing = self._streams.current_stream(self._device)
        results, in_flight = [], []
        for rows, part in steady_parts(inputs, most_rows):
            with self._streams.stream(self._inward):
                arrived = {
                    name: upload(torch.from_numpy(values), self._device) for name, values in part.items()
                }
            computing.wait_stream(self._inward)
            result = network(arrived)
            self._outward.wait_stream(computing)
            with self._streams.stream(self._outward):
                results.append(result[:rows].to("cpu", non_blocking=True))
            in_flight.append((arrived, result))  # Freed, their memory would go to the stream that made them.
        if self._device.type == "cuda":
            self._outward.synchronize()
        return np.concatenate([result.numpy() for result in results])

    def _network_for(self, image_pixels: int) -> Network:
        """Large images skip CUDA graphs: they keep the GPU busy anyway, and a graph holds its memory."""
        if image_pixels > self._part_pixels or not uses_graphs(self._device):
            return self._network
        self._graphed = self._graphed or GraphedFunction(self._network, GraphCapture(self._device))
        return self._graphed
