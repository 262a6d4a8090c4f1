import copy

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from tests.ops.blocks import assert_near, through
from zstgan.config import MOBILENET
from zstgan.nets.backbone import Backbone
from zstgan.ops import FrozenBottleneck, reference_ops

# Inputs, hidden channels, outputs, kernel, stride, squeezed channels, hard swish.
BLOCKS = {
    "separable": (13, 13, 13, 3, 1, 0, False),
    "halving": (16, 64, 24, 3, 2, 0, False),
    "gated": (24, 150, 24, 5, 1, 20, True),
    "gated and halving": (7, 7, 40, 5, 2, 3, True),
}


def make(inputs, hidden, outputs, kernel, stride, squeezed, hard_swish):
    block = FrozenBottleneck(
        None if inputs == hidden else nn.Conv2d(inputs, hidden, 1),
        nn.Conv2d(hidden, hidden, kernel, stride, kernel // 2, groups=hidden),
        (nn.Conv2d(hidden, squeezed, 1), nn.Conv2d(squeezed, hidden, 1)) if squeezed else None,
        nn.Conv2d(hidden, outputs, 1),
        hard_swish=hard_swish,
        has_skip=inputs == outputs,
    )
    for weight in block.parameters():  # Large enough to reach every piece of each curve.
        weight *= 4
    return block


@pytest.mark.parametrize("size", [(1, 1, 1), (11, 4, 4), (3, 13, 18)], ids=str)
@pytest.mark.parametrize("kind", BLOCKS)
def test_outputs_and_gradients(instruction_set, kernel_calls, kind, size):
    block, x = make(*BLOCKS[kind]), torch.randn(size[0], BLOCKS[kind][0], *size[1:])
    actual = through(block, x)
    assert kernel_calls == ["bottleneck_forward", "bottleneck_backward"]
    assert_near(actual, through(copy.deepcopy(block).double(), x.double()))
    assert torch.equal(block(x), actual[0])


def test_threads_change_no_bit(set_threads):
    block, x, results = make(*BLOCKS["gated"]), torch.randn(7, 24, 4, 5), []
    for threads in (1, 2, 3):
        set_threads(threads)
        results.append(through(block, x))
    assert_close(results[1:], [results[0]] * 2, rtol=0, atol=0)


def test_second_derivatives():  # torch has none for a gate's hard sigmoid.
    block, x = make(*BLOCKS["halving"]), torch.randn(2, 16, 5, 6)

    def gradient_of(op):
        return lambda x: torch.autograd.grad(op(x).square().sum(), x, create_graph=True)[0]

    assert_near(through(gradient_of(block), x), through(gradient_of(block.reference), x))


def test_compiles_as_one_graph():
    block, x = make(*BLOCKS["gated"]), torch.randn(2, 24, 5, 6)
    assert_near(through(torch.compile(block, fullgraph=True, backend="aot_eager"), x), through(block, x))


def test_every_block_of_the_default_backbone_is_native(kernel_calls):
    backbone, images = Backbone(MOBILENET), torch.rand(2, 3, 64, 96) * 2 - 1

    def features(x):
        return torch.cat([maps.flatten() for maps in backbone(x)])

    with reference_ops():
        expected = through(features, images)
    kernel_calls.clear()
    assert_near(through(features, images), expected, 1e-3)
    assert kernel_calls == ["bottleneck_forward"] * 15 + ["bottleneck_backward"] * 15
