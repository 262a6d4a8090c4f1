"""The networks as they were trained, on the fused ops."""

from functools import cached_property

import numpy as np
import torch

from zstgan.model.folder import ModelFolder
from zstgan.nets import weights
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.devices import choose_device
from zstgan.nets.visual import VisualEncoder
from zstgan.pictures import Pixels, to_pixels, to_signal
from zstgan.runtime.backend import Floats


class TorchBackend:
    name = "torch"

    def __init__(self, model: ModelFolder, device: str) -> None:
        self.device = str(choose_device(device))
        self._content_encoder = weights.load_content_encoder(model)
        self._generator = weights.load_generator(model)
        for network in (self._content_encoder, self._generator):
            network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        source = torch.from_numpy(to_signal(pixels)).to(self.device)
        content = self._content_encoder(source)
        results = (
            self._generator(content, style.expand(len(source), -1), source)
            for style in torch.tensor(styles, device=self.device)
        )
        return np.stack([to_pixels(result.cpu().numpy()) for result in results])


class TorchStyleEncoders:
    """Each is loaded on first use: the visual one may have a backbone to download."""

    def __init__(self, model: ModelFolder) -> None:
        self._model = model

    @cached_property
    def _visual(self) -> VisualEncoder:
        return weights.load_visual_encoder(self._model)

    @cached_property
    def _attribute(self) -> AttributeEncoder:
        return weights.load_attribute_encoder(self._model)

    def from_pictures(self, pixels: Pixels) -> Floats:
        return np.asarray(self._visual(torch.from_numpy(to_signal(pixels))))

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats:
        return np.asarray(self._attribute(torch.tensor(descriptions), torch.tensor(noise)))
