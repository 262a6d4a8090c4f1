from functools import partial

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close
from torch.utils.flop_counter import FlopCounterMode

from zstgan.ops import conv2d, reference_ops
from zstgan.ops.convolution import conv2d_gradient, winograd

# Samples, inputs, outputs, height, width: overhanging tiles, part vectors, several blocks and groups.
SHAPES = [(1, 1, 1, 2, 2), (3, 29, 7, 9, 14), (2, 16, 80, 33, 40), (5, 72, 32, 8, 7)]


def draw(stride, samples, inputs, outputs, height, width):
    x = torch.randn(samples, inputs, height, width + 1)[..., 1:]
    weight = torch.randn(outputs, inputs, stride + 2, stride + 2) / (3 * inputs**0.5)
    return [t.requires_grad_() for t in (x, weight, torch.randn(outputs))]


def plain(x, weight, bias):
    return functional.conv2d(x, weight, bias, weight.shape[2] - 2, 1)


def run(op, inputs):
    y = op(*inputs)
    grad_y = torch.randn(y.shape, generator=torch.Generator().manual_seed(1))
    return y, *torch.autograd.grad(y, [t for t in inputs if t.requires_grad], grad_y.to(y.dtype))


def assert_near(actual, expected):
    for ours, exact in zip(actual, expected, strict=True):
        assert_close(ours, exact, check_dtype=False, rtol=0, atol=5e-5 * exact.abs().max().item())


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("stride", [1, 2])
def test_outputs_and_gradients(instruction_set, stride, shape):
    inputs = draw(stride, *shape)
    assert_near(run(winograd, inputs), run(plain, [t.double() for t in inputs]))


@pytest.mark.parametrize("learner", range(3))
def test_one_gradient_alone(learner):
    inputs = [t.requires_grad_(index == learner) for index, t in enumerate(draw(1, *SHAPES[1]))]
    assert_near(run(winograd, inputs), run(plain, inputs))


@pytest.mark.parametrize("stride", [1, 2])
def test_threads_change_no_bit(stride, set_threads):
    inputs, results = draw(stride, *SHAPES[2]), []
    for threads in (1, 2, 3):
        set_threads(threads)
        results.append(run(winograd, inputs)[:3])  # The bias's gradient is torch's sum.
    assert_close(results[1:], [results[0]] * 2, rtol=0, atol=0)


def test_an_earlier_call_leaves_nothing_behind():
    run(winograd, [t * torch.nan for t in draw(1, *SHAPES[2])])
    inputs = draw(1, *SHAPES[1])
    assert_near(run(winograd, inputs), run(plain, inputs))


@pytest.mark.parametrize("stride", [1, 2])
def test_second_derivatives(stride):
    inputs = draw(stride, *SHAPES[1])

    def second(op):
        first = torch.autograd.grad(op(*inputs).square().sum(), inputs, create_graph=True)
        return torch.autograd.grad(sum(gradient.square().mean() for gradient in first), inputs)

    assert_near(second(winograd), second(plain))


def test_only_shapes_that_gain_run_natively(kernel_calls):
    x, weight, _ = draw(1, 4, 16, 16, 32, 32)
    conv2d(x[:1, :, :8, :8], weight)
    conv2d(x[:, :3], weight[:, :3])
    conv2d(x, weight, stride=2)
    conv2d(x, weight, padding=0)
    conv2d(x.bfloat16(), weight.bfloat16())
    with reference_ops():
        conv2d(x, weight)
    assert not kernel_calls
    conv2d(x, weight)
    conv2d(x, torch.randn(16, 16, 4, 4), stride=2)
    assert kernel_calls == ["winograd_forward"] * 2


@pytest.mark.parametrize(
    ("shape", "way"),
    [((4, 16, 16, 32, 32), "winograd"), ((3, 512, 512, 4, 7), "mm"), (SHAPES[1], "convolution")],
)
def test_each_way_and_its_lone_gradients(shape, way):
    x, weight, bias = draw(2, *shape)
    weight = weight.contiguous(memory_format=torch.channels_last)
    with FlopCounterMode(display=False) as counter:  # It cannot count the native kernels.
        actual = run(partial(conv2d, stride=2), [x, weight, bias])
    counted = str([*counter.get_flop_counts().get("Global", [])])
    assert way in counted or (way, counted) == ("winograd", "[]")
    assert_near(actual, run(plain, [x, weight, bias]))
    grad_y = torch.randn(actual[0].shape, generator=torch.Generator().manual_seed(1))
    with torch.no_grad():
        alone = [conv2d_gradient(grad_y, x, weight, stride=2, padding=1, of_weight=w) for w in (False, True)]
    assert_near(alone, actual[1:3])


def test_compiles_as_one_graph(kernel_calls):
    inputs = draw(1, *SHAPES[2])
    actual = run(torch.compile(conv2d, fullgraph=True, backend="aot_eager"), inputs)
    assert kernel_calls == ["winograd_forward", "winograd_backward"]
    assert_close(actual, run(conv2d, inputs))


def test_a_weight_for_other_channels_is_refused():
    x, weight, _ = draw(1, *SHAPES[2])
    with pytest.raises(ValueError, match=r"weight must have shape \[80, 3, 3, 8\]"):
        winograd(x[:, :8], weight)
