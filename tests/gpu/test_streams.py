"""What only a real GPU can show of the kernels."""

import pytest
import torch
from torch.testing import assert_close

from zstgan.ops import dispatch, gradient_penalty, instance_norm, reference_ops


def both_ops(x, scale):
    x, scale = x.detach().requires_grad_(), scale.detach().requires_grad_()
    y = instance_norm(x, scale, scale, slope=1.0, skip=x)
    penalty = gradient_penalty(lambda t: t.sin() * scale[..., None, None], x, y, scale[:, 0].sigmoid())
    return y.detach(), penalty.detach(), *torch.autograd.grad(y.square().mean() + penalty, (x, scale))


def draw(device, shape=(2, 64, 96, 80)):
    x = torch.randn(shape, device=device).contiguous(memory_format=torch.channels_last)
    return x, torch.randn(shape[:2], device=device)


@pytest.mark.parametrize("shape", [(1, 256, 64, 64), (1, 3, 1031, 769), (300, 24, 16, 16)], ids=str)
def test_real_sizes_match_the_reference_and_repeat_to_the_bit(gpu, shape):
    inputs = draw(gpu, shape)
    first = both_ops(*inputs)
    for ours, exact in zip(first, both_ops(*(t.double() for t in inputs)), strict=True):
        assert (ours - exact).norm() < 1e-4 * exact.norm()
    for _ in range(50):
        assert_close(both_ops(*inputs), first, rtol=0, atol=0)


def test_more_elements_than_32_bits_count(gpu):
    if torch.cuda.mem_get_info(gpu)[0] < 12 << 30:
        pytest.skip("this needs 12 GiB")
    x = torch.randn(33, 1024, 1024, 64, device=gpu, dtype=torch.bfloat16).permute(0, 3, 1, 2)
    scale = torch.randn(33, 64, device=gpu)
    last = instance_norm(x, scale, scale)[-1:]
    with reference_ops():
        assert_close(last, instance_norm(x[-1:], scale[-1:], scale[-1:]), rtol=2e-2, atol=2e-2)


def test_kernels_wait_for_the_callers_stream(gpu):
    x, scale = draw(gpu)
    expected, late = both_ops(x, scale), torch.zeros_like(x)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        actual = both_ops(late.copy_(x), scale)
    torch.cuda.synchronize()
    assert_close(actual, expected)


def test_a_graph_replays_on_new_values(gpu):
    x, scale = draw(gpu)
    both_ops(x, scale)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        outputs = both_ops(x, scale)
    x.normal_()
    graph.replay()
    assert_close(outputs, both_ops(x, scale))


def test_first_use_inside_a_capture_is_refused(gpu):
    x, scale = draw(gpu)
    dispatch._passes_first_use.cache_clear()
    with pytest.raises(RuntimeError, match="before capturing"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        instance_norm(x + 1, scale, scale)


def test_a_device_that_is_not_the_current_one(gpu):
    if torch.cuda.device_count() < 2:
        pytest.skip("this needs two GPUs")
    x, scale = draw(gpu)
    assert_close(both_ops(x.to(1), scale.to(1)), both_ops(x, scale), check_device=False, rtol=1e-4, atol=1e-4)
    with pytest.raises(ValueError, match=r"scale must be torch\.float32 on cuda:1"):
        instance_norm(x.to(1), scale, scale)
