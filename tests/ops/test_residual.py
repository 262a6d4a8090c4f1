import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

from zstgan.ops import residual_block
from zstgan.ops.residual import residual_block_reference


def draw(samples, channels, height, width):
    x = torch.randn(samples, channels, height, width).contiguous(memory_format=torch.channels_last)
    weights = torch.randn(2, channels, channels, 3, 3) / (3 * channels**0.5)
    return [t.requires_grad_() for t in (x, weights, *torch.randn(2, 2, samples, channels))]


def run(op, inputs, slope):
    y = op(*inputs, slope=slope)
    grad_y = torch.randn(y.shape, generator=torch.Generator().manual_seed(1))
    return y, *torch.autograd.grad(y, inputs, grad_y.to(y.dtype))


@pytest.mark.parametrize("shape", [(1, 3, 1, 1), (2, 24, 16, 16), (3, 13, 7, 11)], ids=str)
@pytest.mark.parametrize("slope", [0.0, 0.2])
def test_outputs_and_gradients(shape, slope):
    inputs = draw(*shape)
    exact = run(residual_block_reference, [t.double() for t in inputs], slope)
    assert_close(run(residual_block, inputs, slope), exact, check_dtype=False, rtol=1e-3, atol=1e-3)


def test_is_the_block_of_torch_layers():
    x, weights, scales, shifts = draw(1, 5, 6, 7)

    def half(x, i):
        convolved = functional.conv2d(x, weights[i], padding=1)
        return functional.instance_norm(convolved, weight=scales[i, 0], bias=shifts[i, 0])

    assert_close(residual_block(x, weights, scales, shifts), x + half(half(x, 0).relu(), 1))


def test_autocast_runs_natively_and_tracks_the_reference(kernel_calls):
    inputs = draw(2, 24, 16, 16)
    with torch.autocast("cpu", torch.bfloat16):
        actual = run(residual_block, [inputs[0].bfloat16(), *inputs[1:]], 0.2)
    expected = run(residual_block_reference, [inputs[0].bfloat16().float(), *inputs[1:]], 0.2)
    assert kernel_calls == [
        *["winograd_forward", "instance_norm_forward"] * 2,
        *["instance_norm_backward", "winograd_backward"] * 2,
    ]
    assert actual[0].dtype == torch.float32
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.float() - theirs.float()).norm() < 0.01 * theirs.float().norm()
