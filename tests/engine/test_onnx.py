"""The engine's ONNX interpreter, against ONNX Runtime."""

import contextlib
import io
import random

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torch.nn.functional as F
from onnx import TensorProto, helper
from PIL import Image
from sklearn.datasets import load_sample_image
from torch import nn

from zstgan import Translator, _core
from zstgan.io.images import to_signal
from zstgan.model.locate import open_model
from zstgan.runtime.backends import native
from zstgan.runtime.backends.onnx_session import OnnxGraph


def decibels(actual, expected, peak):
    return 10 * np.log10(peak**2 / max(np.square(np.float64(actual) - expected).mean(), 1e-30))


def photos(width, height):
    images = (Image.fromarray(load_sample_image(name)) for name in ("flower.jpg", "china.jpg"))
    return np.stack([image.resize((width, height)) for image in images])


def both(model, name, may_round=True):
    """A built-in network on the engine, and on ONNX Runtime."""
    folder = open_model(model)
    content, weights = folder.file(f"weightless/{name}").read_bytes(), native.weights_of(folder, name)
    return _core.load_program(content, lambda: weights, may_round=may_round, threads=2), OnnxGraph(
        content, weights=weights
    )


@pytest.mark.parametrize("size", [(256, 256), (448, 320), (32, 96)], ids=str)
def test_the_segmenter_is_within_50_db(size, instruction_set):
    (ours, theirs), pixels = both("flowers", "finder"), photos(*size)
    actual, expected = ours({"pixels": pixels}), theirs({"picture": to_signal(pixels)})
    assert actual.shape == expected.shape
    for planes in (np.s_[:64], np.s_[64:-6], np.s_[-6], np.s_[-1]):  # mask, parts, confidence, box score
        assert decibels(actual[:, planes], expected[:, planes], 1) > 50
    assert decibels(actual[:, -5:-1] / expected[:, -5:-1], 1, 1) > 50
    first, second = actual[0, :64] > 0.5, expected[0, :64] > 0.5
    assert (first & second).sum() >= 0.99 * (first | second).sum()
    # Two images take a thread each, and one takes both.
    np.testing.assert_array_equal(ours({"pixels": pixels[1:]}), actual[1:])


@pytest.mark.parametrize("model", ["flowers", "birds", "flowers-small"])
@pytest.mark.parametrize(("may_round", "least"), [(False, 100), (True, 70)])
def test_a_style_hardly_depends_on_the_cpu(model, may_round, least, instruction_set):
    crop = Translator.load(model, "native").core.of_crop(photos(128, 128)[0]).inputs(0)
    inputs = {"picture": to_signal(crop.pop("pixels")), **crop}
    actual, expected = (graph(inputs) for graph in both(model, "visual_encoder", may_round))
    assert decibels(actual, expected, np.ptp(expected)) > least


class Function(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, x):
        return self.function(x, *self.layers)


def conv(inputs, outputs, kernel, stride=1, groups=1):
    return nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, groups=groups)


def inverted_block(kernel, stride):
    norm = nn.BatchNorm2d(72)
    for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
        nn.init.uniform_(values, 0.5, 2)
    widen = conv(20, 72, 1), norm, nn.Hardswish()
    return nn.Sequential(*widen, conv(72, 72, kernel, stride, 72), nn.ReLU(), conv(72, 5, 1))


NETWORKS = {
    "inverted block": lambda: inverted_block(3, 1),
    "strided block": lambda: inverted_block(5, 2),
    "depthwise": lambda: conv(20, 20, 7, groups=20),
    "few channels": lambda: nn.Sequential(conv(20, 3, 3), conv(3, 48, 3, 2), conv(48, 50, 3), conv(50, 9, 1)),
    "excitation": lambda: Function(
        lambda x, first, second: (y := first(x)) * F.hardsigmoid(second(y.mean((2, 3), keepdim=True))),
        conv(20, 24, 1),
        conv(24, 24, 1),
    ),
    "pools": lambda: Function(
        lambda x: F.avg_pool2d(F.avg_pool2d(x, 5, 1, 2), 3, 2, 1, count_include_pad=False)
    ),
    "resize": lambda: Function(lambda x: F.interpolate(x, scale_factor=4.0, mode="bilinear")),
    "slices": lambda: Function(lambda x: torch.cat([x[:, 1::3], *x.split([12, 8], 1)[::-1]], 1)[..., -2:]),
    "arithmetic": lambda: Function(
        lambda x: (-x).softmax(1) / (x * x + 1).sqrt() - x.clamp(-1, 0.5).exp().sigmoid()
    ),
    "products": lambda: Function(
        lambda x, linear: F.normalize(linear((x.flatten(2) @ x.flatten(2).transpose(1, 2)).amax(1))),
        nn.Linear(20, 7),
    ),
}


def traced(network, x):
    file = io.BytesIO()
    options = {"input_names": ["x"], "opset_version": 18, "do_constant_folding": False, "dynamo": False}
    torch.onnx.export(network.eval(), (torch.from_numpy(x),), file, **options)
    return file.getvalue()


def load(content, threads=1):
    return _core.load_program(content, dict, may_round=True, threads=threads)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("size", [(2, 3), (37, 70)], ids=str)
@pytest.mark.parametrize("name", NETWORKS)
def test_operators_equal_onnx_runtimes(name, size, instruction_set):
    torch.manual_seed(0)
    x = torch.randn(1, 20, *size).numpy()
    content = traced(NETWORKS[name](), x)
    [expected] = onnxruntime.InferenceSession(content).run(None, {"x": x})
    actual = load(content)({"x": x})
    assert actual.shape == expected.shape
    assert decibels(actual, expected, np.ptp(expected)) > (70 if instruction_set == "avx512" else 100)
    np.testing.assert_array_equal(load(content, 3)({"x": x}), actual)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "layer",
    [
        nn.MaxPool2d(2),
        nn.Conv2d(4, 4, 3, padding=2, dilation=2),
        conv(4, 4, 3, groups=2),
        nn.Upsample(None, 2),
    ],
    ids=str,
)
def test_a_graph_that_the_engine_cannot_run_goes_to_onnx_runtime(layer):
    x = torch.randn(1, 4, 6, 6)
    content = traced(layer, x.numpy())
    assert load(content) is None
    np.testing.assert_allclose(
        native.load_onnx(content, may_round=True)({"x": x.numpy()}), layer(x).detach(), atol=1e-5
    )


def graph_of(*nodes, **constants):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
    stored = [onnx.numpy_helper.from_array(np.asarray(values), name) for name, values in constants.items()]
    return helper.make_model(helper.make_graph(nodes, "graph", [x], [y], stored)).SerializeToString()


def one(operator, *inputs, **attributes):
    return helper.make_node(operator, inputs, ["y"], **attributes)


LINEAR = {"mode": "linear", "coordinate_transformation_mode": "half_pixel"}
DAMAGED = {
    "empty": b"",
    "cut short": graph_of(one("Relu", "x"))[:-9],
    "a loop": graph_of(one("Relu", "y")),
    "no output": graph_of(helper.make_node("Relu", ["x"], ["z"])),
    "a repeated name": graph_of(one("Relu", "x"), y=np.float32(1)),
    "no input": graph_of(one("Add", "x", "")),
    "a repeated axis": graph_of(one("Transpose", "x", perm=[3, 3, 3, 3])),
    "too large": graph_of(one("Expand", "x", "to"), to=[2**40, 1, 1, 1]),
    "enlarged too far": graph_of(one("Resize", "x", "", "by", **LINEAR), by=np.float32([1, 1, 1, 1e9])),
    "padded too far": graph_of(one("AveragePool", "x", kernel_shape=[2, 2], pads=[2**30] * 4)),
    "past the end": graph_of(one("Gather", "x", "at", axis=1), at=4),
    "other channels": graph_of(one("Conv", "x", "w"), w=np.ones((2, 40, 1, 1), np.float32)),
    "other channels inside a block": graph_of(
        helper.make_node("Conv", ["x", "w"], ["wide"]),
        one("Conv", "wide", "filters", group=64),
        w=np.ones((2, 4, 1, 1), np.float32),
        filters=np.ones((64, 1, 1, 1), np.float32),
    ),
}


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_graph_is_refused(name):
    with pytest.raises(_core.Failure, match="The model's"):
        load(DAMAGED[name])({"x": np.ones((1, 4, 6, 6), np.float32)})


def test_missing_weights_are_named():
    with pytest.raises(_core.Failure, match=r"\.weight"):
        load(open_model("flowers").file("weightless/finder").read_bytes())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NETWORKS)
def test_a_changed_byte_gives_an_array_or_a_refusal(name):
    rng, x = random.Random(0), np.ones((1, 20, 5, 6), np.float32)
    content, outcomes = traced(NETWORKS[name](), x), set()
    end = content.index(b"main_graph")  # of the nodes, which come before the weights
    for _ in range(500):
        changed = bytearray(content)
        changed[rng.randrange(end)] = rng.choice([0, 1, 2, 3, 127, 255, rng.randrange(256)])
        outcome = "refused"
        with contextlib.suppress(_core.Failure):
            outcome = type(graph({"x": x})) if (graph := load(bytes(changed))) else "unsupported"
        outcomes.add(outcome)
    assert outcomes == {"refused", "unsupported", np.ndarray}
