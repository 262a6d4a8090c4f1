import pytest
import torch

from zstgan import _core


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def set_threads():
    default = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(default)


@pytest.fixture
def kernel_calls(monkeypatch):
    """The names of the native kernels that run, in order."""
    calls = []

    def recording(name, kernel):
        def record(**arguments):
            calls.append(name)
            kernel(**arguments)

        return record

    for name in dir(_core):
        if name.endswith(("_forward", "_backward")) or name == "mix_samples":
            monkeypatch.setattr(_core, name, recording(name, getattr(_core, name)))
    return calls
