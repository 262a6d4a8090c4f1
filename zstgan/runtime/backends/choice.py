"""Opens the first backend that runs, in the order of csrc/runtime/backend.cpp."""

import re
import warnings
from importlib import import_module
from importlib.metadata import version

from zstgan.driver import driver_version
from zstgan.errors import ZstganWarning, explained
from zstgan.extras import install_line, missing_extra
from zstgan.model.folder import ModelFolder
from zstgan.native import core
from zstgan.runtime.backends.backend import Backend, GpuUnusable, Unavailable
from zstgan.runtime.backends.exports import exports_in
from zstgan.runtime.backends.sample import sample_inputs

BACKENDS = ("auto", "native", "torch", "torchscript", "onnx", "tensorrt")

_LEAST_TORCH = [2, 9]


def open_backend(model: ModelFolder, name: str, device: str) -> Backend:
    with explained(kind=Unavailable):
        candidates = core.backends_to_try(name, device)
    if device == "auto" and name != "tensorrt" and driver_version() is None:  # torch is slow to tell.
        candidates = [(backend, place) for backend, place in candidates if place == "cpu"]
    obstacles: dict[str, Unavailable] = {}
    for backend, place in candidates:
        try:
            opened = _open(model, backend, place)
        except Unavailable as obstacle:
            # Without its traceback, which would hold on to the GPU's memory.
            obstacles[backend] = type(obstacle)(str(obstacle))
            continue
        for cause in dict.fromkeys(str(x) for x in obstacles.values() if isinstance(x, GpuUnusable)):
            warnings.warn(f"{cause}\nUsing {backend} on {place}.", ZstganWarning, stacklevel=3)
        return opened
    raise obstacles.get("torch") or obstacles[name]  # torch needs no export, so its fix is the simplest.


def _open(model: ModelFolder, name: str, device: str) -> Backend:
    """Each is imported only when wanted, since two of them import torch."""
    if model.manifest.architecture.generator is not None and name not in ("onnx", "tensorrt"):
        raise Unavailable(f"{model.path} has a custom generator, which needs the onnx or tensorrt backend.")
    if name == "torchscript":
        exports_in(model, "torchscript")  # A folder with none is refused before torch takes seconds to load.
    if name.startswith("torch"):
        _check_torch(name)
    try:
        backend: Backend = getattr(import_module(f"zstgan.runtime.backends.{name}"), f"open_{name}")(
            model, device
        )
        backend.graph("redraw")
        if device != "cpu":  # A missing cuDNN or kernel, or a full GPU, may show only in a run.
            inputs = sample_inputs(model, 1)
            backend.run("redraw", inputs)
            if "mask" in inputs:
                backend.run("finder", {"pixels": inputs["pixels"]})
    except RuntimeError as error:  # The base of torch's CUDA errors.
        if device == "cpu":
            raise
        raise GpuUnusable(
            f"The {name} backend fails on {device}: {str(error).strip().splitlines()[0]}"
        ) from error
    return backend


def _check_torch(backend: str) -> None:
    if message := missing_extra("train", f"The {backend} backend", only="torch"):
        raise Unavailable(message)
    installed = version("torch")
    if [int(number) for number in re.findall(r"\d+", installed)[:2]] < _LEAST_TORCH:
        raise GpuUnusable(f"torch {installed} is too old. {install_line('train')}")
