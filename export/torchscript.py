"""Networks to TorchScript."""

import io
import sys
from zipfile import ZipFile, ZipInfo

import torch

from zstgan.errors import ZstganError
from zstgan.export.networks import Network
from zstgan.nets.tracing import tracing


def require_torchscript() -> None:
    if sys.version_info >= (3, 14):
        raise ZstganError(
            "PyTorch does not support TorchScript on Python 3.14 or newer. "
            "Export with Python 3.13 or older, or leave out `torchscript=True` and use the ONNX graphs."
        )


def to_torchscript(network: Network) -> bytes:
    file = io.BytesIO()
    with tracing():
        traced = torch.jit.trace(network.module, tuple(network.examples[0].values()), check_trace=False)
        torch.jit.save(traced, file)
    return _without_source(file)


def _without_source(archive: io.BytesIO) -> bytes:
    """Removes the debug records, which hold source code and the exporting machine's paths."""
    stripped = io.BytesIO()
    with ZipFile(archive) as whole, ZipFile(stripped, "w") as kept:
        for name in whole.namelist():
            if not name.endswith(".debug_pkl"):
                kept.writestr(ZipInfo(name), whole.read(name))
    return stripped.getvalue()
