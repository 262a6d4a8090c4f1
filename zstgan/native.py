"""The C++ core, for code that has no other way. Without it the package still imports."""

import importlib.util
import os
from typing import TYPE_CHECKING, NoReturn

from zstgan.errors import ZstganError

__all__ = ["core", "usable_cores"]


class _MissingCore:
    def __getattr__(self, name: str) -> NoReturn:
        raise ZstganError("Pictures need zstgan's C++ core, which is not built. Build it with `make core`.")


if TYPE_CHECKING or importlib.util.find_spec("zstgan._core"):
    from zstgan import _core as core
else:
    core = _MissingCore()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))
