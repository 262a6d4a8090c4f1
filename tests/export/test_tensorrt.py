import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.export import export
from zstgan.model.folder import publish
from zstgan.model.manifest import Engine
from zstgan.runtime.backends.protocols import Unavailable
from zstgan.runtime.backends.tensorrt import within_profile
from zstgan.runtime.backends.tensorrt_install import TensorRT


@pytest.fixture(scope="module")
def tensorrt():
    try:
        return TensorRT.find()
    except Unavailable as obstacle:
        pytest.skip(str(obstacle))


@pytest.fixture(scope="module", params=[("edge", "fp16"), ("paper", "fp32")], ids="-".join)
def engines(request, tensorrt, tiny_export, tmp_path_factory):
    """An export that was given engines where it stands, as on the machine that it was shipped to."""
    folder = shutil.copytree(tiny_export(*request.param), tmp_path_factory.mktemp("engines") / "model")
    model = export(folder, folder, tensorrt=True, precision=request.param[1])
    [name] = (name for name in model.manifest.exports if name.startswith("tensorrt"))
    return model, name


def test_engines_are_plain_plans_and_the_manifest_describes_them(engines, tensorrt):
    model, name = engines
    record = model.manifest.exports[name]
    assert record.status == ("checked" if tensorrt.can_run else "built, not run")
    assert tensorrt.api.__version__.startswith(record.engine.version)
    finds = model.manifest.architecture.finds_subjects
    assert (record.engine.max_batch, record.engine.max_size) == (8, 256 if finds else 128)
    plans = list(model.path.glob("tensorrt/*.engine"))
    assert len(plans) == (5 if finds else 4)
    assert {plan.read_bytes()[1:4] for plan in plans} == {b"trt"}  # After f, or v for RTX.


def test_on_a_gpu_engines_equal_torch(engines, tensorrt):
    if not tensorrt.can_run:
        pytest.skip("there is no GPU that runs these engines")
    model, _ = engines
    pixels = np.random.default_rng(0).integers(256, size=(9, 56, 24, 3), dtype=np.uint8)
    photos = [Image.fromarray(each) for each in pixels]
    translators = Translator.load(model.path), Translator.load(model.path, "torch", "cpu")
    running, style = translators[0].backend, translators[0].style(name="red star")
    assert running.name == "tensorrt"
    actual, expected = (np.stack(each.translate(photos, style, whole=True)) for each in translators)
    errors = actual.astype(int) - expected
    assert np.abs(errors).max() <= 1 if running.precision == "fp32" else np.square(errors).mean() <= 6.5


def test_without_the_gpu_it_is_an_error_by_name_and_passed_over_by_auto(engines):
    model, _ = engines
    with pytest.raises(ZstganError, match="GPU"):
        Translator.load(model.path, "tensorrt", "cuda:99")
    assert Translator.load(model.path, device="cpu").backend.name == "native"


@pytest.mark.parametrize("change", [{"version": "9.9.9"}, {"gpu": "Another GPU"}])
def test_engines_of_another_machine_name_the_command_that_rebuilds_them(change, engines, tmp_path):
    model, name = engines
    folder = shutil.copytree(model.path, tmp_path / "model")
    record = model.manifest.exports[name]
    other = record.model_copy(update={"engine": record.engine.model_copy(update=change)})
    manifest = model.manifest.model_copy(update={"exports": {**model.manifest.exports, name: other}})
    publish(folder, manifest, manifest.files)
    with pytest.raises(ZstganError) as refusal:
        Translator.load(folder, "tensorrt")
    assert other.engine.machine in str(refusal.value)
    assert f"export --model {folder} --out {folder} --trt --precision {record.precision}" in str(
        refusal.value
    )


def test_a_large_batch_is_split_and_a_large_picture_names_the_flag():
    limits = Engine(runtime="TensorRT", version="10.3.0", gpu="Orin", max_batch=4, max_size=16)
    pictures = np.random.default_rng(0).random((5, 3, 8, 16), np.float32)
    batches = [batch["picture"] for batch in within_profile({"picture": pictures}, limits)]
    assert [len(batch) for batch in batches] == [4, 1]
    assert np.array_equal(np.concatenate(batches), pictures)
    with pytest.raises(ZstganError, match="`tensorrt=True` and `max_size=24`"):
        within_profile({"picture": np.zeros((1, 3, 8, 24), np.float32)}, limits)


def test_with_no_tensorrt_the_install_command_is_named(cli, paper_model, tmp_path, monkeypatch):
    for module in ("tensorrt", "tensorrt_rtx"):
        monkeypatch.setitem(sys.modules, module, None)
    ending = cli("export", "--model", paper_model, "--trt")
    assert ending.returncode == 1
    assert 'pip install ".[tensorrt]"' in ending.stderr
    assert not list(tmp_path.iterdir())
