"""These tests run on a GPU, and those of the kernels also on the CPU shim that ZSTGAN_CUDA_SHIM names."""

import importlib.util
import os
from contextlib import nullcontext
from importlib.machinery import PathFinder

import pytest
import torch

from zstgan.ops import cuda, dispatch, norm, penalty


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def gpu():
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    return torch.device("cuda", 0)


@pytest.fixture
def any_device(request):
    """The GPU, or the CPU when verify.py rehearses."""
    return torch.device("cpu") if "ZSTGAN_REHEARSAL" in os.environ else request.getfixturevalue("gpu")


@pytest.fixture(scope="session")
def shim():
    spec = PathFinder.find_spec("_cuda", [os.environ["ZSTGAN_CUDA_SHIM"]])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture
def device(request, monkeypatch):
    """A device whose tensors go to the CUDA kernels."""
    if "ZSTGAN_CUDA_SHIM" not in os.environ:
        device = request.getfixturevalue("gpu")
        assert dispatch.runs_natively(torch.ones(1, device=device)), dispatch.describe_kernels()
        return device

    shim = request.getfixturevalue("shim")
    monkeypatch.setattr(cuda, "kernels", shim, raising=False)
    monkeypatch.setattr(cuda, "IS_BUILT", True)
    monkeypatch.setattr(cuda, "queue", lambda device: nullcontext(shim.Queue(0, 2)))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(dispatch, "_CPU_DTYPES", cuda.DTYPES)
    for op in (norm._forward, norm._backward, penalty._mix, penalty._forward, penalty._backward):
        monkeypatch.setitem(op._backend_fns, "cpu", op._backend_fns["cuda"])
    monkeypatch.setattr(dispatch.core, "instance_norm_forward", None)
    monkeypatch.setattr(dispatch.core, "mix_samples", None)
    return torch.device("cpu")
