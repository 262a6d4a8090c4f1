import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.errors import ZstganError
from zstgan.model.locate import open_model
from zstgan.nets.weights import load_attribute_encoder
from zstgan.runtime import bench
from zstgan.runtime.backend import open_style_encoders


def test_the_built_in_model_is_within_a_level_of_torch(instruction_set):
    native, reference = Translator.load("flowers", device="cpu"), Translator.load("flowers", "torch", "cpu")
    assert native.backend.name == "native"
    photo = load_sample_image("flower.jpg")[:408:3, :600:3]
    pixels = np.stack([photo, np.full_like(photo, 255)])
    styles = np.stack([native.style(name=name).vector for name in native.classes[:2]])
    expected = reference.backend.redraw(pixels, styles).astype(int)
    assert np.abs(native.backend.redraw(pixels, styles) - expected).max() <= 1


def test_descriptions_give_torchs_styles(paper_model):
    for model in map(open_model, ("flowers", paper_model)):
        sizes = model.manifest.descriptions.size, model.manifest.architecture.noise_size
        inputs = [np.random.default_rng(0).standard_normal((3, size), np.float32) for size in sizes]
        expected = load_attribute_encoder(model)(*map(torch.from_numpy, inputs))
        np.testing.assert_allclose(open_style_encoders(model).from_descriptions(*inputs), expected, atol=1e-4)


def test_classes_and_sentences_need_no_torch():
    program = """
import sys
from PIL import Image
from zstgan import Translator
translator = Translator.load("flowers", device="cpu")
styles = [translator.style(name="rose"), translator.style(text="yellow petals")]
translator.translate_each(Image.new("RGB", (50, 40)), styles)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_native_backend_refuses_a_gpu():
    with pytest.raises(ZstganError, match="runs on the CPU"):
        Translator.load("flowers", "native", "cuda")


def test_bench_times_what_can_run_and_names_the_rest(cli, tmp_path):
    options = ["--device", "cpu", "--size", 32, "--batch-size", 2, "--seconds", 0]
    ending = cli("bench", *options, "--json", "figures/bench.json")
    assert ending.returncode == 0, ending.stderr
    assert "Not run, onnx" in ending.stdout
    native, pytorch = json.loads((tmp_path / "figures/bench.json").read_text())["measurements"]
    assert (native["backend"], pytorch["backend"]) == ("native", "torch")
    assert [timing["batch_size"] for timing in native["timings"]] == [1, 2]
    assert native["peak_megabytes"] < pytorch["peak_megabytes"]


def test_bench_does_not_time_a_wrong_answer():
    job = bench._Job(folder=open_model("flowers").path, size=32, batch_sizes=(1,), seconds=0)
    measurement = bench._measure(job, "native", "cpu", expected=np.zeros((1, 1, 32, 32, 3), np.uint8))
    assert (measurement.correct, measurement.timings) == (False, ())
