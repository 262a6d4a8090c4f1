"""Finds the TensorRT that is installed, and tells which engines it builds and runs here."""

import importlib
import re
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Self

from zstgan import driver
from zstgan.extras import install_line
from zstgan.model.manifest import Engine
from zstgan.runtime.backends.backend import GpuUnusable, Unavailable

if TYPE_CHECKING:
    from zstgan.runtime.backends.gpu import Gpu

_RUNTIMES = {"tensorrt": "TensorRT", "tensorrt_rtx": "TensorRT-RTX"}
_ANY_RTX = "RTX GPUs from the 30 series on"
_TURING = (7, 5)


@dataclass(frozen=True)
class TensorRT:
    api: Any
    """The module `tensorrt` or `tensorrt_rtx`."""
    gpu: "Gpu | None"

    @classmethod
    def find(cls, device: str = "auto") -> Self:
        installed = [module for module in _RUNTIMES if find_spec(module)]
        if not installed or not find_spec("cuda") or not find_spec("cuda.bindings"):
            raise Unavailable(
                f"TensorRT is not installed. {install_line('tensorrt')}\n"
                "To build for RTX GPUs on any machine, the extra is [tensorrt-rtx]."
            )
        from zstgan.runtime.backends.gpu import Gpu

        _check_driver()
        gpu = Gpu.find(device)
        if gpu is None and "tensorrt_rtx" not in installed:
            raise Unavailable(
                "TensorRT needs an NVIDIA GPU with a driver, and none was found.\n"
                f"TensorRT-RTX builds for RTX GPUs without one. {install_line('tensorrt-rtx')}"
            )
        try:
            api = importlib.import_module(installed[0] if gpu else "tensorrt_rtx")
        except ImportError as error:
            raise Unavailable(f"TensorRT is installed but does not load: {error}") from error
        if api.__name__ == "tensorrt" and tuple(map(int, api.__version__.split(".")[:2])) < (10, 1):
            raise Unavailable(f"TensorRT {api.__version__} is too old. Run `pip install -U tensorrt`.")
        return cls(api, gpu)

    @property
    def is_rtx(self) -> bool:
        return bool(self.api.__name__ == "tensorrt_rtx")

    @property
    def is_portable(self) -> bool:
        """Whether its engines suit more than the GPU at hand. RTX's default ones leave out Turing."""
        return self.is_rtx and (self.gpu is None or self.gpu.capability != _TURING)

    @property
    def can_run(self) -> bool:
        if self.gpu is None:
            return False
        major = self.gpu.capability[0]
        return not self.is_rtx or self.gpu.capability == _TURING or major == 8 or major >= 12

    @property
    def logger(self) -> Any:
        return _logger(self.api)

    def describe(self, max_batch: int, max_size: int) -> Engine:
        """The manifest's record for an engine that is built on this machine."""
        return Engine(
            runtime=_RUNTIMES[self.api.__name__],
            version=".".join(self.api.__version__.split(".")[:3]),
            gpu=_ANY_RTX if self.gpu is None or self.is_portable else self.gpu.name,
            max_batch=max_batch,
            max_size=max_size,
        )

    @property
    def machine(self) -> str:
        """The runtime, version and GPU. It can load an engine whose `machine` is the same."""
        return self.describe(1, 1).machine


def _check_driver() -> None:
    """The extras install builds for the newest CUDA, which fail in obscure ways on an older driver."""
    if (runs := driver.driver_version()) is None:
        return
    too_new, fitting = [], []
    for package in distributions():
        name = re.sub(r"[_.]", "-", package.name.lower())
        built = re.fullmatch(r"(tensorrt(?:-rtx)?)-cu(\d+)(?:-bindings|-libs)?", name)
        if built and int(built[2]) > runs[0]:
            too_new += [built[1], name]
            fitting.append(f"{built[1]}-cu{runs[0]}")
        elif name == "cuda-bindings" and int(package.version.partition(".")[0]) > runs[0]:
            too_new.append(name)
    if too_new:
        raise GpuUnusable(
            f"The NVIDIA driver runs CUDA {runs[0]}.{runs[1]}, and TensorRT's packages are for a newer one. "
            f"Update the driver, or run:\npip uninstall --yes {' '.join(sorted({*too_new}))} && "
            f'pip install {" ".join([*sorted({*fitting}), ""])}"cuda-bindings=={runs[0]}.*"'
        )


@cache
def _logger(api: Any) -> Any:
    """TensorRT keeps the first logger that it is given for as long as the process lives."""
    return api.Logger(api.Logger.ERROR)
