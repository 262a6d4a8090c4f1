"""Opens the first backend that runs, in the order of csrc/runtime/backend.cpp."""

from importlib import import_module

from zstgan.driver import driver_version
from zstgan.errors import explained
from zstgan.extras import missing_extra
from zstgan.model.folder import ModelFolder
from zstgan.native import core
from zstgan.runtime.backends.backend import Backend, Unavailable
from zstgan.runtime.backends.exports import exports_in

BACKENDS = ("auto", "native", "torch", "torchscript", "onnx", "tensorrt")


def open_backend(model: ModelFolder, name: str, device: str) -> Backend:
    with explained(kind=Unavailable):
        candidates = core.backends_to_try(name, device)
    if device == "auto" and name != "tensorrt" and driver_version() is None:  # torch is slow to tell.
        candidates = [(backend, place) for backend, place in candidates if place == "cpu"]
    obstacles = {}
    for backend, place in candidates:
        try:
            return _open(model, backend, place)
        except Unavailable as obstacle:
            obstacles[backend] = str(obstacle)
    raise Unavailable(
        obstacles.get("torch") or obstacles[name]
    )  # torch needs no export, so its fix is simplest.


def _open(model: ModelFolder, name: str, device: str) -> Backend:
    """Each is imported only when wanted, since two of them import torch."""
    if name == "torchscript":
        exports_in(model, "torchscript")  # A folder with none is refused before torch takes seconds to load.
    if name.startswith("torch") and (message := missing_extra("train", f"The {name} backend", only="torch")):
        raise Unavailable(message)
    module = import_module(f"zstgan.runtime.backends.{name}")
    backend: Backend = getattr(module, f"open_{name}")(model, device)
    backend.graph("redraw")
    return backend
