import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.export import export
from zstgan.export.tensorrt import plan_engines, to_tensorrt
from zstgan.export.turing import without_fp32_matrix_products
from zstgan.model.folder import publish
from zstgan.model.manifest import Engine
from zstgan.runtime.backends.backend import Unavailable
from zstgan.runtime.backends.expected import Deviation, read_cases
from zstgan.runtime.backends.onnx_session import OnnxGraph
from zstgan.runtime.backends.tensorrt_install import TensorRT


@pytest.fixture(scope="module")
def tensorrt():
    try:
        return TensorRT.find()
    except Unavailable as obstacle:
        pytest.skip(str(obstacle))


@pytest.fixture(scope="module", params=["edge", "paper"])
def engines(request, tensorrt, exports, tmp_path_factory):
    """An export that was given engines where it stands, as on the machine that it was shipped to."""
    folder = shutil.copytree(exports(request.param).path, tmp_path_factory.mktemp("engines") / "model")
    model = export(folder, folder, tensorrt=True)
    [name] = (name for name in model.manifest.exports if name.startswith("tensorrt"))
    return model, name


def test_engines_are_plain_plans_and_the_manifest_describes_them(engines, tensorrt):
    model, name = engines
    record = model.manifest.exports[name]
    assert record.status == ("checked" if tensorrt.can_run else "built, not run")
    assert tensorrt.api.__version__.startswith(record.engine.version)
    finds = model.manifest.architecture.finds_subjects
    assert (record.engine.max_batch, record.engine.max_size) == (32, 256 if finds else 128)
    assert record.precision == ("fp16" if finds else "fp32")
    plans = list(model.path.glob("tensorrt/*.engine"))
    assert len(plans) == (6 if finds else 5)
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


def test_a_large_image_names_the_flag(tensorrt):
    from zstgan.runtime.backends.tensorrt_engine import check_sides

    limits = Engine(runtime="TensorRT", version="10.3.0", gpu="Orin", max_batch=4, max_size=16)
    check_sides({"pixels": np.zeros((40, 8, 16, 3))}, limits)
    for inputs in ({"pixels": np.zeros((1, 24, 8, 3))}, {"picture": np.zeros((1, 3, 8, 24))}):
        with pytest.raises(ZstganError, match="`tensorrt=True` and `max_size=24`"):
            check_sides(inputs, limits)


def test_every_graph_builds_for_turing_and_gives_what_it_gave(tensorrt, exports):
    if not tensorrt.is_rtx:
        pytest.skip("only TensorRT-RTX builds for a GPU that is not there")
    from zstgan.runtime.backends.gpu import Gpu

    turing, model = TensorRT(tensorrt.api, Gpu(0, "GeForce RTX 2080", (7, 5))), exports("edge")
    engine = plan_engines(turing, model.manifest, None)
    for name, cases in read_cases(model.file("expected").read_bytes()).items():
        graph = model.file(f"onnx-fp32/{name}").read_bytes()
        assert Deviation.measure(OnnxGraph(without_fp32_matrix_products(graph)), cases).suits("fp32")
        assert to_tensorrt(name, graph, turing, engine, model.manifest)[1:4] == b"trt"


def test_with_no_tensorrt_the_install_command_is_named(cli, paper_model, tmp_path, monkeypatch):
    for module in ("tensorrt", "tensorrt_rtx"):
        monkeypatch.setitem(sys.modules, module, None)
    ending = cli("export", "--model", paper_model, "--trt")
    assert ending.returncode == 1
    assert 'pip install ".[tensorrt]"' in ending.stderr
    assert not list(tmp_path.iterdir())
