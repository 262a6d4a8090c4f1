"""A machine with a driver, where the GPU path cannot start. The faults are injected: no GPU is used."""

import sys
import threading
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator, ZstganError
from zstgan.errors import ZstganWarning
from zstgan.ops.cuda_graphs import WARM_UP_CALLS, GraphedFunction

FLOWER = Image.fromarray(load_sample_image("flower.jpg"))


@pytest.fixture
def driver(monkeypatch):
    def install(version):
        for module in ("zstgan.driver", "zstgan.runtime.backends.choice"):
            monkeypatch.setattr(f"{module}.driver_version", lambda: version)

    return install


@pytest.mark.parametrize(
    "fault",
    [
        torch.AcceleratorError(
            "CUDA error: no kernel image is available for execution on the device\nSearch for"
        ),
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB."),
    ],
)
def test_auto_says_why_a_gpu_fails_and_goes_on_to_the_cpu(fault, driver, monkeypatch):
    def fail(*_, **__):
        raise fault

    driver((99, 0))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "_lazy_init", fail)
    cause = str(fault).splitlines()[0]
    with pytest.warns(ZstganWarning, match=cause):
        assert Translator.load("flowers-small").backend.name == "native"
    with pytest.raises(ZstganError, match=cause):
        Translator.load("flowers-small", device="cuda")


def test_a_torch_that_is_too_old_is_named(driver, monkeypatch):
    driver((99, 0))
    monkeypatch.setattr("zstgan.runtime.backends.choice.version", lambda _: "2.1.0+cu118")
    with pytest.warns(ZstganWarning, match=r"torch 2\.1\.0\+cu118 is too old"):
        assert Translator.load("flowers-small").backend.name == "native"


@pytest.mark.parametrize("lacking", ["timm", "config.json"])
def test_torch_leaves_the_segmenter_on_the_cpu_if_it_cannot_build_it(lacking, monkeypatch):
    def offline(_, name):
        raise ZstganError(f"Could not download {name}")

    if lacking == "timm":
        monkeypatch.setitem(sys.modules, "timm", None)
    else:
        monkeypatch.setattr("zstgan.nets.backbone.pretrained_file", offline)
    with pytest.warns(ZstganWarning, match=f"segmenter runs on the CPU.*{lacking}"):
        [found] = Translator.load("flowers", "torch", "cpu").find(FLOWER)[:1]
    assert found.box == Translator.load("flowers", "native").find(FLOWER)[0].box


@pytest.mark.skipif(not find_spec("tensorrt_rtx_bindings"), reason="it needs TensorRT-RTX")
def test_a_tensorrt_for_a_newer_cuda_names_the_package_that_fits(driver):
    from zstgan.runtime.backends.tensorrt_install import TensorRT

    driver((12, 6))
    with pytest.raises(ZstganError, match=r'pip install tensorrt-rtx-cu12 "cuda-bindings==12\.\*"'):
        TensorRT.find()


def test_work_runs_eagerly_after_a_failed_capture_and_captures_take_turns():
    from zstgan.driver import CAPTURE_LOCK

    class Failing:
        captures = 0

        def run(self, work):
            return work()

        def record(self, work):
            free = []
            other = threading.Thread(target=lambda: free.append(CAPTURE_LOCK.acquire(blocking=False)))
            other.start()
            other.join()
            assert free == [False]
            self.captures += 1
            raise torch.AcceleratorError(
                "CUDA error: operation failed due to a previous error during capture"
            )

    doubled = GraphedFunction(lambda x: 2 * x, capture := Failing())
    results = [doubled(torch.tensor(float(value))).item() for value in range(WARM_UP_CALLS + 3)]
    assert np.array_equal(results, 2 * np.arange(WARM_UP_CALLS + 3)) and capture.captures == 1
