"""What a backend does, and which one a model gets."""

import ctypes
import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.pictures import Pixels, to_signal

BACKENDS = ("auto", "native", "torch", "torchscript", "onnx", "tensorrt")

Floats = NDArray[np.float32]
Look = Callable[[Pixels], Floats]
"""The finder network: [N, H, W, 3] pixels to what `nets.finder.Finder.forward` packs."""


class Squares(NamedTuple):
    """Subjects as the networks take them."""

    pictures: Pixels
    """[N, S, S, 3]."""
    masks: Floats
    """[N, S, S], from 0 to 1."""
    parts: Floats
    """[N, parts, S / 8, S / 8]."""

    def inputs(self) -> dict[str, Floats]:
        """As graphs take them."""
        return {"picture": to_signal(self.pictures), "mask": self.masks[:, None], "parts": self.parts}


class Unavailable(ZstganError):
    """This folder or this machine lacks what a backend needs. Unlike damage, `auto` passes over it."""


class Backend(Protocol):
    """Runs the content encoder, the generator and the finder."""

    name: str
    device: str

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        """N pictures of one shape, each in all K styles: [K, N, H, W, 3]. Content is encoded once."""

    def redraw_subjects(self, squares: Squares, styles: Floats, keep: float) -> Pixels:
        """The same for a model with a finder: [K, N, S, S, 3]."""

    def open_finder(self) -> Look: ...


class StyleEncoders(Protocol):
    """Runs E_v and E_a."""

    def from_pictures(self, pixels: Pixels) -> Floats: ...

    def from_squares(self, squares: Squares) -> Floats: ...

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats: ...


def open_backend(model: ModelFolder, name: str, device: str) -> Backend:
    if name not in BACKENDS:
        raise ZstganError(f"There is no backend '{name}'. Choose from: {', '.join(BACKENDS)}.")
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,3})?", device):
        raise ZstganError(f"There is no device '{device}'. Choose auto, cpu, cuda or cuda:N.")
    if name != "auto":
        return _open_named(model, name, device)
    if device == "cpu" or (device == "auto" and not _has_gpu_driver()):
        return _open_named(model, "native", "cpu")
    for faster in ("tensorrt", "onnx"):
        with suppress(Unavailable):
            return _open_named(model, faster, "cuda" if device == "auto" else device)
    backend = _open_named(model, "torch", device)
    return _open_named(model, "native", "cpu") if backend.device == "cpu" else backend


def _has_gpu_driver() -> bool:
    """Asking torch would take longer than most translations."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _open_named(model: ModelFolder, name: str, device: str) -> Backend:
    """Each is imported only when wanted, since two of them import torch."""
    if name == "native":
        from zstgan.runtime.native_backend import NativeBackend

        return NativeBackend(model, device)
    if name == "tensorrt":
        from zstgan.runtime.tensorrt_backend import open_tensorrt

        return open_tensorrt(model, device)
    if name == "onnx":
        from zstgan.runtime.onnx_backend import open_onnx

        return open_onnx(model, device)
    if name == "torchscript":
        from zstgan.runtime.torchscript_backend import open_torchscript

        return open_torchscript(model, device)
    from zstgan.runtime.torch_backend import TorchBackend

    return TorchBackend(model, device)


def open_cpu_finder(model: ModelFolder) -> Look:
    """On ONNX Runtime, which needs no torch."""
    from zstgan.runtime.graphs import as_look
    from zstgan.runtime.onnx_backend import open_on_cpu
    from zstgan.runtime.weightless import open_weightless

    return as_look((open_on_cpu if model.manifest.exports else open_weightless)(model, "finder"))


def open_style_encoders(model: ModelFolder) -> StyleEncoders:
    """An export carries its own, which need neither torch nor the network."""
    if model.manifest.exports:
        from zstgan.runtime.onnx_backend import OnnxStyleEncoders

        return OnnxStyleEncoders(model)
    from zstgan.runtime.native_backend import StoredStyleEncoders

    return StoredStyleEncoders(model)
