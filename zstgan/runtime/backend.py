"""What a backend does, and which one a model gets."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.pictures import Pixels

BACKENDS = ("auto", "torch", "onnx")

Floats = NDArray[np.float32]


class Backend(Protocol):
    """Runs the content encoder and the generator."""

    name: str
    device: str

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        """N pictures of one shape, each in all K styles: [K, N, H, W, 3]. Content is encoded once."""


class StyleEncoders(Protocol):
    """Runs E_v and E_a."""

    def from_pictures(self, pixels: Pixels) -> Floats: ...

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats: ...


def open_backend(model: ModelFolder, name: str, device: str) -> Backend:
    if name not in BACKENDS:
        raise ZstganError(f"There is no backend '{name}'. Choose from: {', '.join(BACKENDS)}.")
    if name == "auto":
        name = "onnx" if model.has("onnx/generator") and device in ("auto", "cpu") else "torch"
    if name == "onnx":
        from zstgan.runtime.onnx_backend import OnnxBackend

        return OnnxBackend(model, device)
    from zstgan.runtime.torch_backend import TorchBackend

    return TorchBackend(model, device)


def open_style_encoders(model: ModelFolder) -> StyleEncoders:
    """An export carries its own, which need neither torch nor the network."""
    if model.has("onnx/visual_encoder"):
        from zstgan.runtime.onnx_backend import OnnxStyleEncoders

        return OnnxStyleEncoders(model)
    from zstgan.runtime.torch_backend import TorchStyleEncoders

    return TorchStyleEncoders(model)
