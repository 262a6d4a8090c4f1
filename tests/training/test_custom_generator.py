"""The U-Net of examples/ trains, and then translates and exports with its source file gone."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.config import amend, load_recipe
from zstgan.export import export
from zstgan.nets.examples import redraw_example
from zstgan.nets.weights import fill
from zstgan.runtime.backends.choice import open_backend
from zstgan.training import train
from zstgan.training.networks import Networks

ROOT = Path(__file__).parents[2]


def with_generator(recipe, name):
    return amend(recipe, {"architecture": {"generator": name}})


@pytest.fixture(scope="module", params=["edge", "small"])
def model(request, drawn, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("custom")
    source = Path(shutil.copy(ROOT / "examples/unet.py", folder))
    recipe = with_generator(tiny[request.param], f"{source}:UNet")
    model = train(drawn, folder / "run", recipe=recipe, descriptions="none", steps=3)
    source.write_text("raise SystemExit('The code that the folder names was run.')")
    return model


def test_the_stored_graph_is_the_trained_module(model, monkeypatch):
    monkeypatch.chdir(ROOT)
    name = load_recipe(config=Path("examples/unet.toml")).architecture.generator
    nets = Networks(model.manifest.architecture.model_copy(update={"generator": name}), 2, None)
    fill(nets.ema_generator, model, "generator")
    inputs = redraw_example(model, 1, 64, 64, torch.Generator().manual_seed(0))
    expected = nets.ema_redrawer()(**inputs).numpy()
    actual = open_backend(model, "auto", "cpu").run("redraw", {k: x.numpy() for k, x in inputs.items()})
    assert np.abs(actual.astype(int) - expected).max() <= 1


def test_it_translates_and_exports_without_its_code(model, drawn, tmp_path):
    photo, results = Image.open(min(drawn.glob("*/*.png"))).resize((96, 64)), []
    for folder in (model, export(model.path, tmp_path / "export")):
        translator = Translator.load(folder.path, device="cpu")
        assert translator.backend.name == "onnx"
        results += translator.translate(photo, translator.style(name=model.manifest.classes[0]))
    assert not np.array_equal(results[0], photo)
    assert np.array_equal(*results)


def test_what_needs_its_code_is_refused(model, drawn, tmp_path):
    for backend in ("native", "torch"):
        with pytest.raises(ZstganError, match="needs the onnx or tensorrt backend"):
            Translator.load(model.path, backend=backend)
    for options in ({"torchscript": True}, {"precision": "fp16"}):
        with pytest.raises(ZstganError, match="cannot become TorchScript or fp16"):
            export(model.path, tmp_path / "export", **options)
    with pytest.raises(ZstganError, match="name it as the generator"):
        train(drawn, tmp_path / "run", init=model.path, steps=1)


@pytest.mark.parametrize("model", ["small"], indirect=True)
def test_fine_tuning_runs_the_code_that_the_config_names(model, drawn, tiny, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")
    recipe = with_generator(tiny["small"], "unet:UNet")
    child = train(drawn, tmp_path, recipe=recipe, init=model.path, descriptions="none", steps=1)
    assert child.manifest.architecture.generator == "unet:UNet"
    assert child.manifest.style_space == model.manifest.style_space


class SizeDependent(torch.nn.Conv2d):
    def __init__(self, architecture, inputs, outputs):
        super().__init__(inputs, outputs, 1)

    def forward(self, image, style):
        return super().forward(image if len(image) == 2 else -image)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.py:UNet", "cannot be imported: .*No such file"),
        ("torch.nn:UNet", "cannot be imported: .*no attribute"),
        (f"{__name__}:SizeDependent", "differs from PyTorch"),
    ],
)
def test_a_mistake_is_named_before_training(name, cause, drawn, tiny, tmp_path):
    with pytest.raises(ZstganError, match=cause):
        train(drawn, tmp_path, recipe=with_generator(tiny["paper"], name), descriptions="none")
    assert not (tmp_path / "checkpoint.pt").exists()
