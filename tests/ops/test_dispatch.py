import io
from concurrent.futures import ThreadPoolExecutor

import onnx
import onnxruntime
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from zstgan.nets.tracing import PLANE_AXES, trace_to_onnx
from zstgan.ops import gradient_penalty, instance_norm, reference_ops, residual_block


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.Parameter(torch.randn(2, 4, 4, 3, 3))

    def forward(self, x, style):
        pair = (style[:, :4], style[:, 4:])
        return residual_block(x, self.weights, pair, pair)


def draw(samples=2, height=6, width=7):
    return torch.randn(samples, 4, height, width), torch.randn(samples, 8)


def train_with_every_op(dtype=torch.float32):
    x, style = (t.to(dtype) for t in draw())
    block = Block().to(dtype)
    block(x, style).sum().backward()
    gradient_penalty(lambda t: t * block.weights.sum(), x, -x, torch.rand(2)).backward()


def test_native_kernels_are_the_default(kernel_calls):
    train_with_every_op()
    assert kernel_calls == [
        *["instance_norm_forward"] * 2,
        *["instance_norm_backward"] * 2,
        "mix_samples",
        "norm_penalty_forward",
        "norm_penalty_backward",
    ]


def test_reference_ops_nests_and_ends_on_an_error(kernel_calls):
    with pytest.raises(KeyError), reference_ops():
        with reference_ops():
            train_with_every_op()
        train_with_every_op()
        raise KeyError
    assert not kernel_calls
    train_with_every_op()
    assert kernel_calls


def test_reference_ops_leaves_other_threads_alone(kernel_calls):
    with reference_ops(), ThreadPoolExecutor(1) as pool:
        pool.submit(train_with_every_op).result()
    assert kernel_calls


def test_other_types_devices_and_empty_batches_take_the_reference(kernel_calls):
    train_with_every_op(torch.float64)
    assert Block().to("meta")(*(t.to("meta") for t in draw())).is_meta
    assert Block()(*draw(samples=0)).shape == (0, 4, 6, 7)
    assert not kernel_calls


@pytest.mark.filterwarnings("error::torch.jit.TracerWarning", "ignore:.*torch.jit.*")
def test_reference_traces_to_torchscript_for_any_size():
    block, inputs = Block(), draw(3, 9, 5)
    with reference_ops():
        traced = torch.jit.trace(block, draw())
    assert "zstgan::" not in str(traced.inlined_graph)
    assert "Device" not in str(traced.inlined_graph)
    saved = io.BytesIO()
    torch.jit.save(traced, saved)
    saved.seek(0)
    assert_close(torch.jit.load(saved)(*inputs), block(*inputs))


def test_reference_exports_to_onnx_for_any_size():
    block, (x, style) = Block().eval(), draw(3, 9, 5)
    inputs = dict(zip(("x", "style"), draw(), strict=True))
    axes = {"x": PLANE_AXES, "output": PLANE_AXES}
    model = onnx.load_from_string(trace_to_onnx(block, inputs, axes, with_weights=True))
    assert [node.op_type for node in model.graph.node].count("InstanceNormalization") == 2
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=["CPUExecutionProvider"])
    (y,) = session.run(None, {"x": x.numpy(), "style": style.numpy()})
    assert_close(torch.from_numpy(y), block(x, style), rtol=1e-4, atol=1e-4)


def test_native_norm_compiles_as_one_graph(kernel_calls):
    x, style = (t.requires_grad_() for t in draw())

    def run(op):
        y = op(x, *style.chunk(2, dim=1), slope=0.2, skip=x)
        return y, *torch.autograd.grad(y.square().sum(), (x, style))

    actual = run(torch.compile(instance_norm, fullgraph=True, backend="aot_eager"))
    assert kernel_calls == ["instance_norm_forward", "instance_norm_backward"]
    assert_close(actual, run(instance_norm))
