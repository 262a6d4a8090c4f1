"""The networks as they were trained, on the fused ops."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zstgan.io.pictures import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.nets import weights
from zstgan.nets.devices import choose_device, pixels_of, signal_of
from zstgan.runtime.backends.cpu_finder import open_cpu_finder
from zstgan.runtime.backends.micro_batching import MicroBatcher
from zstgan.runtime.backends.protocols import Floats, Look, Squares


class TorchBackend:
    name = "torch"

    def __init__(self, model: ModelFolder, device: str) -> None:
        chosen = choose_device(device)
        self._model, self.device = model, str(chosen)
        self._content_encoder = self._on_device(weights.load_content_encoder(model))
        self._generator = self._on_device(weights.load_generator(model))
        self._paint = self.paint_subjects if model.manifest.plan.sketched else self.paint
        self._batcher = MicroBatcher(self._paint, chosen) if chosen.type == "cuda" else None

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        return self._run(pixels, styles)

    def redraw_subjects(self, squares: Squares, styles: Floats, keep: float) -> Pixels:
        keeps = np.full((len(squares.pictures), 1), keep, np.float32)
        return self._run(squares.pictures, styles, squares.masks[:, None], squares.parts, keeps)

    def open_finder(self) -> Look:
        if self._model.manifest.exports:  # It works offline, and torch would need the backbone from the hub.
            return open_cpu_finder(self._model)
        finder = self._on_device(weights.load_finder(self._model))
        return lambda pixels: np.asarray(finder(signal_of(torch.tensor(pixels, device=self.device))).cpu())

    def paint(self, inputs: tuple[Tensor, ...]) -> Tensor:
        """[N, H, W, 3] pixels and K styles to [N, K, H, W, 3] pixels."""
        pixels, styles = inputs
        source = signal_of(pixels)
        return self._in_each(styles, self._content_encoder(source), source)

    def paint_subjects(self, inputs: tuple[Tensor, ...]) -> Tensor:
        pixels, styles, masks, parts, keep = inputs
        source = signal_of(pixels)
        return self._in_each(styles, self._content_encoder(source, masks, keep), source, masks, parts, keep)

    def _in_each(self, styles: Tensor, content: Tensor, *given: Tensor) -> Tensor:
        results = (self._generator(content, style.expand(len(content), -1), *given) for style in styles)
        return torch.stack([pixels_of(result) for result in results], dim=1)

    @torch.no_grad()  # A graph captured in inference mode would break the captures that are not.
    def _run(self, pixels: Pixels, styles: Floats, *more: Floats) -> Pixels:
        if self._batcher is not None:
            return self._batcher.redraw(pixels, styles, *more)
        return self._paint(tuple(map(torch.tensor, (pixels, styles, *more)))).numpy().swapaxes(0, 1)

    def _on_device(self, network: nn.Module) -> Any:
        return network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
