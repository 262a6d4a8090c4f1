"""Imports the C++ core. If it is not built, the package still imports and the first use fails."""

import ctypes
import importlib.util
import os
from functools import cache
from typing import TYPE_CHECKING, NoReturn

from zstgan.errors import ZstganError

__all__ = ["core", "dismiss_threads", "usable_cores"]

_OMP_PAUSE_SOFT = 1


class _MissingCore:
    def __getattr__(self, name: str) -> NoReturn:
        raise ZstganError("zstgan needs its C++ core, which is not built. Build it with `make core`.")


@cache
def _library() -> ctypes.CDLL:
    """Its symbols include those of the OpenMP that it was linked to."""
    return ctypes.CDLL(core.__file__)


def dismiss_threads() -> None:
    """Ends this thread's OpenMP workers, which torch shares. The next parallel loop starts new ones.

    They spin for milliseconds after their work, on the cores that another pool needs. And a forked child
    would wait for them for ever.
    """
    if _IS_BUILT:
        _library().omp_pause_resource_all(_OMP_PAUSE_SOFT)


_IS_BUILT = importlib.util.find_spec("zstgan._core") is not None
if TYPE_CHECKING or _IS_BUILT:
    from zstgan import _core as core
else:
    core = _MissingCore()

os.register_at_fork(before=dismiss_threads)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))
