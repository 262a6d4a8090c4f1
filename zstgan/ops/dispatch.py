"""The choice between an op's native kernel and its reference."""

import importlib.util
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

_NATIVE_DTYPES = (torch.float32, torch.bfloat16)

# An extension that is present but does not load is a broken install, and should fail loudly.
_CORE_IS_BUILT = importlib.util.find_spec("zstgan._core") is not None
if _CORE_IS_BUILT:
    from zstgan import _core as core
else:
    warnings.warn(
        "zstgan's C++ core is not built, so the slower plain-torch ops will run. Build it with `make core`.",
        stacklevel=2,
    )

__all__ = ["core", "native_instruction_set", "reference_ops", "runs_natively"]


class _ThreadState(threading.local):
    references_only = False


_state = _ThreadState()


@contextmanager
def reference_ops() -> Iterator[None]:
    """Make every op called by this thread take its plain-torch reference."""
    previous = _state.references_only
    _state.references_only = True
    try:
        yield
    finally:
        _state.references_only = previous


def runs_natively(x: Tensor) -> bool:
    """Whether an op whose main input is `x` should call its native kernel."""
    return (
        _CORE_IS_BUILT
        and not _state.references_only
        and x.device.type == "cpu"
        and x.dtype in _NATIVE_DTYPES
        and x.numel() > 0
    )


def native_instruction_set() -> str | None:
    """The instruction set that the native kernels use, such as "avx2", or None if they are not built."""
    return core.instruction_set() if _CORE_IS_BUILT else None
