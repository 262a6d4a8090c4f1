"""An export's graphs on torch's script interpreter."""

import io
import warnings
from functools import partial

import torch
from torch import Tensor

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.runtime.backends.backend import Backend, Graph
from zstgan.runtime.backends.exports import best_for, exports_in
from zstgan.runtime.backends.micro_batching import as_graph, usable_device
from zstgan.runtime.backends.native import open_export


def open_script(content: bytes, device: str = "cpu") -> Graph:
    try:
        with warnings.catch_warnings(action="ignore"):  # torch says that the format is deprecated.
            module = torch.jit.load(io.BytesIO(content), map_location=device)
    except RuntimeError as error:
        if device != "cpu":  # The file's checksum was right, so the fault is the GPU's.
            raise
        cause = str(error).strip().partition("\n")[0]
        raise ZstganError(f"torch {torch.__version__} cannot load the graph: {cause}") from error

    def run(inputs: dict[str, Tensor]) -> Tensor:
        # The optimiser would profile and compile again for each new shape.
        with torch.jit.optimized_execution(False):  # type: ignore[attr-defined]
            output: Tensor = module(**inputs)
        return output

    return as_graph(run, torch.device(device))


def open_torchscript(model: ModelFolder, device: str) -> Backend:
    exports, device = exports_in(model, "torchscript"), str(usable_device(device))
    return open_export(model, best_for(device, exports), device, partial(open_script, device=device))
