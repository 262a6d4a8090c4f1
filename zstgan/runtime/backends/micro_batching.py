"""Runs a batch in parts on CUDA streams, so that one part's copies overlap another's computation."""

import threading
from collections.abc import Callable

import torch
from torch import Tensor

from zstgan.errors import ZstganError
from zstgan.io.pictures import Pixels
from zstgan.nets.devices import upload
from zstgan.ops.cuda_graphs import GraphCapture, GraphedFunction, uses_graphs
from zstgan.runtime.backends.protocols import Floats

_PART_PIXELS = 32 * 128 * 128

Paint = Callable[[tuple[Tensor, ...]], Tensor]
"""[N, H, W, 3] pixels, K styles and any more inputs of N rows to [N, K, H, W, 3] pixels, on the device."""


class MicroBatcher:
    def __init__(self, paint: Paint, device: torch.device) -> None:
        self._paint, self._device = paint, device
        self._part_pixels = _PART_PIXELS
        self._graphed: Paint | None = None
        self._streams: tuple[torch.cuda.Stream, torch.cuda.Stream] | None = None
        self._lock = threading.Lock()

    def redraw(self, pixels: Pixels, styles: Floats, *more: Floats) -> Pixels:
        """Parts shrink, and stay smaller, whenever the GPU's memory runs out."""
        count, height, width, _ = pixels.shape
        with self._lock:
            while True:
                part = min(count, max(1, self._part_pixels // (height * width)))
                try:
                    return self._run(pixels, styles, part, *more)
                except torch.OutOfMemoryError:
                    self._graphed = None  # Its graphs hold memory.
                if part == 1:
                    raise ZstganError(
                        f"{self._device} has too little free memory for one picture of {width} x {height}. "
                        'Use a smaller `size`, or `device="cpu"`.'
                    )
                self._part_pixels = part // 2 * height * width

    def _run(self, pixels: Pixels, styles: Floats, part: int, *more: Floats) -> Pixels:
        device = self._device
        self._streams = self._streams or (torch.cuda.Stream(device), torch.cuda.Stream(device))
        (inward, outward), computing = self._streams, torch.cuda.current_stream(device)
        paint = self._paint_for(pixels[0].size // 3)
        vectors = upload(torch.tensor(styles), device)
        sources = torch.empty(pixels.shape, dtype=torch.uint8, pin_memory=True)
        results = torch.empty(len(pixels), len(styles), *pixels.shape[1:], dtype=torch.uint8, pin_memory=True)
        for start in range(0, len(pixels), part):
            span = slice(start, start + part)
            sources[span].numpy()[:] = pixels[span]
            with torch.cuda.stream(inward):
                arrived = sources[span].to(device, non_blocking=True)
            computing.wait_stream(inward)
            arrived.record_stream(computing)
            painted = paint((arrived, vectors, *(upload(torch.tensor(each[span]), device) for each in more)))
            outward.wait_stream(computing)
            painted.record_stream(outward)
            with torch.cuda.stream(outward):
                results[span].copy_(painted, non_blocking=True)
        outward.synchronize()
        # A copy, so that the pinned buffer goes back to torch's cache however long the caller keeps these.
        return results.numpy().swapaxes(0, 1).copy()

    def _paint_for(self, picture_pixels: int) -> Paint:
        """A large picture keeps the GPU busy without a graph, which would hold on to its memory."""
        if picture_pixels > self._part_pixels or not uses_graphs(self._device):
            return self._paint
        self._graphed = self._graphed or GraphedFunction(self._paint, GraphCapture(self._device))
        return self._graphed
