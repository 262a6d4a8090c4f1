"""The NVIDIA driver, asked directly: torch would take longer to load than most translations take."""

import ctypes
import os
import threading

CAPTURE_LOCK = threading.RLock()
"""Held while a CUDA graph is captured. torch allows one capture in a process, and starts it with a device
synchronisation, which would break any other."""


def driver_version() -> tuple[int, int] | None:
    """The newest CUDA that it runs. None if there is no driver."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    version = ctypes.c_int()
    driver.cuDriverGetVersion(ctypes.byref(version))
    return (version.value // 1000, version.value % 1000 // 10) if version.value else None


def outdated_driver(library: str, its_cuda: str | None) -> str | None:
    """A message if the driver is too old for a library, which would itself only report no GPU."""
    found, needed = driver_version(), int((its_cuda or "0").partition(".")[0])
    if found is None or found[0] >= needed:
        return None
    return (
        f"The NVIDIA driver is too old: it runs CUDA {found[0]}.{found[1]}, and {library} is built for CUDA "
        f"{needed}. Update the driver, or install a build for CUDA {found[0]}."
    )


def graphs_are_on() -> bool:
    """Whether steady work may be replayed as CUDA graphs."""
    return os.environ.get("ZSTGAN_CUDA_GRAPHS", "").upper() != "OFF"
