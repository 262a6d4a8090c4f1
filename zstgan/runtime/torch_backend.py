"""The networks as they were trained, on the fused ops."""

import torch
from torch import Tensor

from zstgan.model.folder import ModelFolder
from zstgan.nets import weights
from zstgan.nets.devices import choose_device, pixels_of, signal_of
from zstgan.pictures import Pixels
from zstgan.runtime.backend import Floats
from zstgan.runtime.conveyor import Conveyor


class TorchBackend:
    name = "torch"

    def __init__(self, model: ModelFolder, device: str) -> None:
        chosen = choose_device(device)
        self.device = str(chosen)
        self._content_encoder = weights.load_content_encoder(model)
        self._generator = weights.load_generator(model)
        for network in (self._content_encoder, self._generator):
            network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._conveyor = Conveyor(self.paint, chosen) if chosen.type == "cuda" else None

    @torch.no_grad()  # A graph captured in inference mode would break the captures that are not.
    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        if self._conveyor is not None:
            return self._conveyor.redraw(pixels, styles)
        return self.paint((torch.tensor(pixels), torch.tensor(styles))).numpy().swapaxes(0, 1)

    def paint(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        """[N, H, W, 3] pixels and K styles to [N, K, H, W, 3] pixels."""
        pixels, styles = inputs
        source = signal_of(pixels)
        content = self._content_encoder(source)
        results = (self._generator(content, style.expand(len(source), -1), source) for style in styles)
        return torch.stack([pixels_of(result) for result in results], dim=1)
