import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sklearn.datasets
import torch
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.errors import ZstganError
from zstgan.model.locate import open_model
from zstgan.nets.weights import load_attribute_encoder
from zstgan.runtime.backends.native import load_on_cpu
from zstgan.runtime.bench import run as bench


def test_the_built_in_model_is_within_a_level_of_torch(instruction_set):
    native, reference = (Translator.load("flowers-small", backend, "cpu") for backend in ("auto", "torch"))
    assert native.backend.name == "native"
    photo = load_sample_image("flower.jpg")[:408:3, :600:3]
    pixels = np.stack([photo, np.full_like(photo, 255)])
    styles = np.stack([native.style(name=name).vector for name in native.classes[:2]])
    # One image in two styles, and then two images in one style.
    inputs = {"pixels": pixels[[0, 0, 1, 0]], "style": styles[[0, 1, 0, 0]]}
    expected = reference.backend.run("redraw", inputs).astype(int)
    assert np.abs(native.backend.run("redraw", inputs) - expected).max() <= 1


def test_descriptions_give_torchs_styles(paper_model):
    for model in map(open_model, ("flowers", "flowers-small", paper_model)):
        sizes = model.manifest.descriptions.size, model.manifest.architecture.noise_size
        inputs = [np.random.default_rng(0).standard_normal((3, size), np.float32) for size in sizes]
        expected = load_attribute_encoder(model)(*map(torch.from_numpy, inputs))
        actual = load_on_cpu(model, "attribute_encoder")({"description": inputs[0], "noise": inputs[1]})
        np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_no_target_needs_torch_and_a_forked_child_can_translate():
    program = """
import os, signal, sys
from PIL import Image
from zstgan import Translator
os.sched_getaffinity = lambda _: {0, 1}  # So that there are pools of threads, on any machine.
photo = Image.open(sys.argv[1])
translator, small = (Translator.load(model, device="cpu") for model in ("flowers", "flowers-small"))

def translate():
    styles = [translator.style(like=photo), translator.style(text="yellow petals")]
    results = translator.translate_each(photo, styles, strength=0.5)
    return results, small.translate(photo, small.style(like=photo), strength=0.5)

expected = translate()
assert "torch" not in sys.modules
if os.fork() == 0:
    signal.alarm(20)
    sys.exit(translate() != expected)
sys.exit(os.wait()[1] != 0)
"""
    flower = Path(sklearn.datasets.__file__).with_name("images") / "flower.jpg"
    subprocess.run([sys.executable, "-c", program, flower], check=True)


def test_the_native_backend_refuses_a_gpu():
    with pytest.raises(ZstganError, match="runs on the CPU"):
        Translator.load("flowers", "native", "cuda")


def test_bench_times_what_can_run_and_names_the_rest(cli, tmp_path):
    options = ["--device", "cpu", "--batch-size", 2, "--seconds", 0, "--photos", 2]
    ending = cli("bench", *options, "--json", "figures/bench.json")
    assert ending.returncode == 0, ending.stderr
    assert "Not run, onnx" in ending.stdout
    native, pytorch = json.loads((tmp_path / "figures/bench.json").read_text())["measurements"]
    assert (native["backend"], pytorch["backend"]) == ("native", "torch")
    assert [timing["batch_size"] for timing in native["timings"]] == [1, 2]
    assert native["finder_ms"] > 0 and native["files_per_second"] > 0
    assert native["peak_megabytes"] < pytorch["peak_megabytes"]


def test_bench_does_not_time_a_wrong_answer():
    job = bench._Job(folder=open_model("flowers-small").path, size=32, batch_sizes=(1,), seconds=0)
    measurement = bench._measure(job, "native", "cpu", expected=np.zeros((1, 32, 32, 3), np.uint8))
    assert (measurement.correct, measurement.timings) == (False, ())
