"""The engine in csrc/engine, and the style encoders of a folder that is no export."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from zstgan.errors import ZstganError
from zstgan.extras import require_extra
from zstgan.io.images import Pixels, to_signal
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Precision
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.cpu_segmenter import open_cpu_segmenter
from zstgan.runtime.backends.expected import Graph
from zstgan.runtime.backends.protocols import Floats, Look, Squares, Unavailable

if TYPE_CHECKING:
    from zstgan.nets.visual import VisualEncoder


class NativeBackend:
    name, device = "native", "cpu"
    precision: Precision = "fp32"

    def __init__(self, model: ModelFolder, device: str = "cpu") -> None:
        if device not in ("auto", "cpu"):
            raise Unavailable(f"The native backend runs on the CPU, not on {device}.")
        self._model, weights = model, model.weights("content_encoder", "generator")
        try:
            self._engine = core.Engine(model.manifest.model_dump(), weights, threads=usable_cores())
        except ValueError as error:
            raise misfit(model, error) from error

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        return self._engine.redraw(pixels, styles)

    def redraw_subjects(self, squares: Squares, styles: Floats, keep: float) -> Pixels:
        return self._engine.redraw_subjects(*squares, keep, styles)

    def open_segmenter(self) -> Look:
        return open_cpu_segmenter(self._model)


class StoredStyleEncoders:
    """E_a runs on the engine. E_v may download a backbone, and in an older folder needs torch."""

    def __init__(self, model: ModelFolder) -> None:
        self._model = model

    @cached_property
    def _visual(self) -> "VisualEncoder":
        from zstgan.nets.weights import load_visual_encoder

        return load_visual_encoder(self._model)

    @cached_property
    def _weightless(self) -> Graph:
        from zstgan.runtime.backends.weightless import open_weightless

        return open_weightless(self._model, "visual_encoder")

    @cached_property
    def _attribute(self) -> "core.AttributeEncoder":
        model = self._model
        try:
            return core.AttributeEncoder(model.manifest.model_dump(), model.weights("attribute_encoder"))
        except ValueError as error:
            raise misfit(model, error) from error

    def from_images(self, pixels: Pixels) -> Floats:
        if self._model.has("weightless/visual_encoder"):
            return self._weightless({"picture": to_signal(pixels)})
        require_extra("train", f"Reading an image's style with the older model {self._model.name}")
        import torch

        return np.asarray(self._visual(torch.from_numpy(to_signal(pixels))))

    def from_squares(self, squares: Squares) -> Floats:
        return self._weightless(squares.inputs())

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats:
        return self._attribute.run(descriptions, noise)


def misfit(model: ModelFolder, error: ValueError) -> ZstganError:
    return ZstganError(f"The weights in {model.path} do not match its manifest: {error}.")
