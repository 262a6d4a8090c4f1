"""Turns exceptions into short messages for the terminal and the page."""

import re

from zstgan.cli.flags import with_flags
from zstgan.errors import ZstganError

# torch, ONNX Runtime, safetensors, the loader and threading each word a lack of memory differently.
_OUT_OF_MEMORY = re.compile(
    "bad_alloc|allocate memory|out of memory|failed to map segment"
    "|can't start new thread|pthread_create failed|PyObject pointer is null",
    re.IGNORECASE,
)


def explain(error: BaseException) -> str | None:
    """Returns None for an exit or a bug in zstgan, which should keep its traceback."""
    if isinstance(error, ZstganError):
        return with_flags(str(error))
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
        return "There is too little memory. Close other programs, or use smaller images or batches."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename and error.strerror else str(error)
    return None
