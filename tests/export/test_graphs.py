import shutil
import subprocess
import sys
import zipfile
from functools import partial
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import torch

from zstgan import Translator, ZstganError
from zstgan.export.networks import Network
from zstgan.export.onnx import to_onnx
from zstgan.export.torchscript import to_torchscript
from zstgan.io.images import to_signal
from zstgan.model.folder import ModelFolder
from zstgan.model.layers import Conv, Plan
from zstgan.nets.generator import ContentEncoder
from zstgan.nets.tracing import PLANE_AXES
from zstgan.runtime.backends.expected import Case, Deviation, read_cases
from zstgan.runtime.backends.native import open_export
from zstgan.runtime.backends.onnx import open_steady
from zstgan.runtime.backends.onnx_session import OnnxGraph
from zstgan.runtime.backends.sample import sample_inputs
from zstgan.runtime.backends.torchscript import open_script

LOADERS = {"onnx": OnnxGraph, "torchscript": open_script}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("preset", "backend"),
    [("paper", "onnx"), ("paper", "torchscript"), ("paper", "torch"), ("small", "onnx")],
)
def test_a_batch_of_three_equals_the_native_engine_and_three_single_calls(preset, backend, exports, request):
    folder = request.getfixturevalue("exported") if preset == "small" else exports(preset).path
    pixels = np.random.default_rng(0).integers(256, size=(3, 56, 24, 3), dtype=np.uint8)
    pixels[2] = 200
    inputs = {
        "pixels": pixels,
        "style": np.stack(list(ModelFolder.open(folder).class_styles.values()))[[0, 0, 1]],
    }
    expected = Translator.load(folder, "native").backend.run("redraw", inputs).astype(int)
    running = Translator.load(folder, backend, "cpu").backend
    assert (running.name, running.precision) == (backend, "fp32")
    singly = [running.run("redraw", {port: x[row, None] for port, x in inputs.items()}) for row in range(3)]
    for actual in (running.run("redraw", inputs), np.concatenate(singly)):
        assert np.abs(actual - expected).max() <= 1


@pytest.mark.parametrize("name", ["onnx-fp32", "onnx-fp16", "torchscript-fp32", "torchscript-fp16", "steady"])
def test_subjects_are_found_and_redrawn_as_on_the_native_path(name, tiny_model, exports):
    reference, model = Translator.load(tiny_model("edge"), "native"), exports("edge")
    if name == "steady":  # As on a GPU.
        backend = open_export(model, "onnx-fp32", "cpu", partial(open_steady, device="cpu"))
    else:
        backend = open_export(model, name, "cpu", LOADERS[name.partition("-")[0]])
    rng, backends = np.random.default_rng(0), (reference.backend, backend)
    inputs = {
        **sample_inputs(model, 3),
        "mask": rng.random((3, 1, 64, 64), np.float32),
        "style": np.stack(list(model.class_styles.values())[:3]),
    }
    scan = {"pixels": rng.integers(256, size=(1, 256, 32, 3), dtype=np.uint8)}
    for graph, given in {
        "finder": scan,
        "visual_encoder": {**inputs, "picture": to_signal(inputs["pixels"])},
    }.items():
        expected, actual = (each.run(graph, given) for each in backends)
        error = np.sqrt(np.square(actual - expected).mean()) / np.ptp(expected)
        assert actual.shape == expected.shape and error < (1e-3 if backend.precision == "fp32" else 2e-2)
    expected, actual = (each.run("redraw", inputs) for each in backends)
    errors = actual.astype(int) - expected
    assert np.abs(errors).max() <= 1 if backend.precision == "fp32" else np.square(errors).mean() <= 0.65


def test_a_subject_model_has_six_graphs_with_these_inputs_and_free_axes(exports):
    model = exports("edge")
    inputs = {
        "redraw": ["pixels", "style", "mask", "parts", "keep"],
        "finder": ["pixels"],
        "visual_encoder": ["picture", "mask", "parts"],
        "content_encoder": ["picture", "mask", "keep"],
        "generator": ["content", "style", "source", "mask", "parts", "keep"],
        "attribute_encoder": ["description", "noise"],
    }
    assert set(read_cases(model.file("expected").read_bytes())) == set(inputs)
    assert not any(role.startswith("weightless") for role in model.manifest.files)
    for name, expected in inputs.items():
        ports = onnx.load(model.file(f"onnx-fp16/{name}")).graph.input
        assert [port.name for port in ports] == expected
        free = {
            axis
            for port in ports
            for axis, dim in enumerate(port.type.tensor_type.shape.dim)
            if dim.dim_param
        }
        assert free == ({0, 1, 2} if name == "finder" else {0})


def test_by_default_only_what_a_gpu_runs_for_every_photo_is_fp16(exports):
    files = exports("edge").manifest.files
    assert files["onnx-fp16/redraw"] != files["onnx-fp32/redraw"]
    assert all(files[f"{kind}-fp16/generator"] == files[f"{kind}-fp32/generator"] for kind in LOADERS)


def test_a_generator_that_does_not_read_its_source_does_not_ask_for_it(exports):
    ports = onnx.load(exports("paper").file("onnx-fp32/generator")).graph.input
    assert [port.name for port in ports] == ["content", "style"]


def test_torchscript_is_refused_where_pytorch_does_not_support_it(cli, paper_model, tmp_path, monkeypatch):
    monkeypatch.setattr("zstgan.export.torchscript.sys", SimpleNamespace(version_info=(3, 14)))
    ending = cli("export", "--model", paper_model, "--torchscript")
    assert ending.returncode == 1 and "leave out --torchscript" in ending.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("convert", "load"), [(to_onnx, OnnxGraph), (to_torchscript, open_script)])
def test_fp16_normalises_a_checkerboard_and_a_flat_image(convert, load):
    layer = Conv(inputs=1, outputs=1, kernel=1, slope=1.0)
    plan = Plan(content_encoder=(layer,), generator=(), mapping=(), shuffle=1, masked=False, stride=1)
    encoder = ContentEncoder(plan).requires_grad_(False)
    encoder.layers[0].conv.weight.fill_(1)
    network = Network(encoder, [{"picture": torch.zeros(2, 1, 4, 4)}], {"picture": PLANE_AXES})
    signs = (np.indices((1, 1, 64, 64)).sum(axis=0) % 2 * 2 - 1).astype(np.float32)
    graph = load(convert(network.at("fp16")))
    for amplitude in (512, 0):
        np.testing.assert_allclose(
            graph({"picture": 8 + amplitude * signs}), signs * np.sign(amplitude), atol=1e-2
        )


def test_onnx_is_standard_with_fp16_convolutions_and_fp32_statistics(exports):
    seen = set()
    for file in (file for preset in ("edge", "paper") for file in exports(preset).path.glob("onnx/*")):
        onnx.checker.check_model(file)
        assert b"zstgan/nets" not in file.read_bytes()
        graph = onnx.shape_inference.infer_shapes(onnx.load(file)).graph
        assert {node.domain for node in graph.node} == {""}
        assert {node.op_type for node in graph.node if "pixels" in node.input} <= {"Cast"}
        types = {value.name: value.type.tensor_type.elem_type for value in graph.value_info}
        seen |= {(node.op_type, types.get(node.output[0])) for node in graph.node}
    assert {("Conv", onnx.TensorProto.FLOAT16), ("InstanceNormalization", onnx.TensorProto.FLOAT)} <= seen
    wide = ("InstanceNormalization", "Sqrt", "Log", "AveragePool", "Softmax")  # The sketch and the edges too.
    assert not {(name, onnx.TensorProto.FLOAT16) for name in wide} & seen


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_torchscript_holds_no_device_and_no_path(exports):
    for file in (file for preset in ("edge", "paper") for file in exports(preset).path.glob("torchscript/*")):
        module = torch.jit.load(file)
        assert "Device" not in str(module.inlined_graph)
        assert all(tensor.dim() == 0 for tensor in module.code_with_constants[1].const_mapping.values())
        with zipfile.ZipFile(file) as archive:
            assert not any(b"zstgan/nets" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize("output", [np.float32([0, np.nan]), np.float32([0, 1, 1]), np.float32([0, 1.05])])
@pytest.mark.parametrize("precision", ["fp32", "fp16"])
def test_a_wrong_output_does_not_pass(output, precision):
    cases = [Case({}, np.float32([0, 1]))]
    assert Deviation.measure(lambda _: np.float32([0, 1.001]), cases).suits(precision)
    assert not Deviation.measure(lambda _: output, cases).suits(precision)


@pytest.mark.parametrize(
    ("backend", "device", "cause"),
    [
        ("onnx", "cuda:99", "cuda:99"),
        ("torchscript", "cuda:99", "cuda:99"),
        ("auto", "cuda:99", "cuda:99"),
        ("onnx", "gpu", "no device 'gpu'"),
        ("tensorrt", "auto", "no tensorrt graphs. Run `zstgan-cli export .* --trt`"),
    ],
)
def test_what_was_asked_for_by_name_has_no_substitute(backend, device, cause, exports):
    with pytest.raises(ZstganError, match=cause):
        Translator.load(exports("paper").path, backend, device)


@pytest.mark.parametrize("backend", ["onnx", "torchscript"])
def test_interpolate_runs_on_an_export(backend, cli, exports, drawn, tmp_path):
    targets = ["--class", "red star", "--like", drawn / "blue disc/000.png"]
    model = ["--model", exports("paper").path, "--backend", backend]
    ending = cli("interpolate", drawn / "red star/000.png", *targets, *model, "--out", "strip.png")
    assert f"backend {backend}" in ending.stdout
    assert (tmp_path / "strip.png").is_file()


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a machine with no GPU")
@pytest.mark.parametrize("driver", [None, (13, 0)])
def test_auto_passes_over_what_cannot_run_but_not_over_damage(
    driver, paper_model, exports, tmp_path, monkeypatch
):
    monkeypatch.setattr("zstgan.runtime.backends.choice.driver_version", lambda: driver)
    assert Translator.load(paper_model).backend.name == "native"
    folder = shutil.copytree(exports("paper").path, tmp_path / "model")
    assert Translator.load(folder).backend.name == "native"
    next(folder.glob("weights*")).write_bytes(b"")
    with pytest.raises(ZstganError, match=r"weights.*checksum"):
        Translator.load(folder)


def test_the_exported_encoders_give_the_same_styles(trained, exported, drawn):
    for target in ({"like": drawn / "red star/003.png"}, {"text": "a red star", "seed": 3}):
        expected, actual = (Translator.load(folder).style(**target).vector for folder in (trained, exported))
        np.testing.assert_allclose(actual, expected, atol=2e-3)


@pytest.mark.parametrize("preset", ["small", "edge"])
def test_a_moved_export_works_without_torch_or_the_hub(preset, exported, exports, drawn, tmp_path):
    program = """
import sys
from zstgan import Translator
translator = Translator.load(sys.argv[1])
described = {"text": "a red star"} if not translator.finds_subjects else {"attributes": [1] * 8}
for target in ({"like": sys.argv[2]}, described, {"name": "red star"}):
    translator.translate(sys.argv[2], translator.style(**target, whole=True), whole=True)
assert not {"torch", "huggingface_hub"} & set(sys.modules)
"""
    moved = shutil.copytree(exported if preset == "small" else exports("edge").path, tmp_path / "moved")
    subprocess.run([sys.executable, "-c", program, moved, drawn / "red star/000.png"], check=True)
