"""An export's graphs on torch's script interpreter."""

import io
import warnings
from collections.abc import Mapping
from functools import partial

import numpy as np
import torch

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.nets.devices import choose_device
from zstgan.runtime.backends.graphs import GraphBackend, best_for, exports_in
from zstgan.runtime.backends.protocols import Floats


class TorchScriptGraph:
    def __init__(self, content: bytes, device: str = "cpu") -> None:
        self._device = device
        try:
            with warnings.catch_warnings(action="ignore"):  # torch says that the format is deprecated.
                self._module = torch.jit.load(io.BytesIO(content), map_location=device)
        except RuntimeError as error:
            cause = str(error).strip().partition("\n")[0]
            raise ZstganError(f"torch {torch.__version__} cannot load the graph: {cause}") from error

    def __call__(self, inputs: Mapping[str, Floats]) -> Floats:
        tensors = {name: torch.tensor(values, device=self._device) for name, values in inputs.items()}
        # The optimiser would profile and compile again for each new shape.
        with torch.inference_mode(), torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            return np.asarray(self._module(**tensors).cpu())


def open_torchscript(model: ModelFolder, device: str) -> GraphBackend:
    exports, device = exports_in(model, "torchscript"), str(choose_device(device))
    return GraphBackend(model, best_for(device, exports), device, partial(TorchScriptGraph, device=device))
