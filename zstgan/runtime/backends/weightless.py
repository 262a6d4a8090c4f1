"""The segmenter and E_v of a plain model folder, without torch: the graphs of `nets.weightless`, filled."""

import numpy as np
import safetensors.numpy

from zstgan.io.hub import pretrained_file
from zstgan.model.folder import ModelFolder
from zstgan.runtime.backends.onnx import OnnxGraph


def open_weightless(model: ModelFolder, name: str) -> OnnxGraph:
    weights = {f"weights/{key}": values for key, values in model.weights(name).items()}
    if backbone := model.manifest.architecture.backbone:
        published = safetensors.numpy.load_file(pretrained_file(backbone, "model.safetensors"))
        weights |= {f"backbone/{key}": np.asarray(values, np.float32) for key, values in published.items()}
    return OnnxGraph(model.file(f"weightless/{name}").read_bytes(), weights=weights)
