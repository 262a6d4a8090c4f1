"""An export's graphs on ONNX Runtime."""

from functools import cached_property

import numpy as np
import onnxruntime

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.pictures import Pixels, to_pixels, to_signal
from zstgan.runtime.backend import Floats


class Graph:
    def __init__(self, model: ModelFolder, name: str) -> None:
        if not model.has(f"onnx/{name}"):
            raise ZstganError(
                f"{model.path} has no ONNX graphs. Run `zstgan-cli export --onnx` and use its folder."
            )
        options = onnxruntime.SessionOptions()
        # Sessions take turns, and one that spins while it waits takes the cores from the next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            model.file(f"onnx/{name}"), options, providers=["CPUExecutionProvider"]
        )

    def __call__(self, **inputs: Floats) -> Floats:
        result: Floats = self._session.run(None, inputs)[0]
        return result


class OnnxBackend:
    name = "onnx"
    device = "cpu"

    def __init__(self, model: ModelFolder, device: str) -> None:
        if device not in ("auto", "cpu"):
            raise ZstganError(f"The onnx backend runs on the cpu, not on {device}.")
        self._content_encoder, self._generator = Graph(model, "content_encoder"), Graph(model, "generator")

    def redraw(self, pixels: Pixels, styles: Floats) -> Pixels:
        source = to_signal(pixels)
        content = self._content_encoder(picture=source)
        results = (
            self._generator(content=content, style=np.tile(style, (len(source), 1)), source=source)
            for style in styles
        )
        return np.stack([to_pixels(result) for result in results])


class OnnxStyleEncoders:
    def __init__(self, model: ModelFolder) -> None:
        self._model = model

    @cached_property
    def _visual(self) -> Graph:
        return Graph(self._model, "visual_encoder")

    @cached_property
    def _attribute(self) -> Graph:
        return Graph(self._model, "attribute_encoder")

    def from_pictures(self, pixels: Pixels) -> Floats:
        return self._visual(picture=to_signal(pixels))

    def from_descriptions(self, descriptions: Floats, noise: Floats) -> Floats:
        return self._attribute(description=descriptions, noise=noise)
