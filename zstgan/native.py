"""Imports the C++ core, and manages its threads."""

import ctypes
import os

# OpenMP reads it as it loads. A thread that spins for the default's milliseconds takes the core from the one
# that it waits for, if the codecs or another program need a core too.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")

try:
    from zstgan import _core as core
except ImportError as error:
    error.add_note("zstgan needs its C++ core. In a source checkout, build it with `make core`.")
    raise

__all__ = ["core", "dismiss_threads", "usable_cores"]

_OMP_PAUSE_SOFT = 1
_OPENMP = ctypes.CDLL(core.__file__)  # Its symbols include those of the OpenMP that it was linked to.


def dismiss_threads() -> None:
    """Ends this thread's OpenMP workers, which torch shares. The next parallel loop starts new ones.

    They spin after their work, on the cores that another pool needs. And a forked child
    would wait for them for ever.
    """
    _OPENMP.omp_pause_resource_all(_OMP_PAUSE_SOFT)


os.register_at_fork(before=dismiss_threads)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))
