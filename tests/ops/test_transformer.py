import copy

import pytest
import timm
import torch
from timm.models.vision_transformer import Block
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.testing import assert_close

from zstgan.config import Pretrained
from zstgan.nets.transformer import Transformer
from zstgan.ops import FrozenTransformerBlock


def through(op, x):
    """The output, and the input's gradient."""
    x = x.detach().requires_grad_()
    y = op(x)
    grad_y = torch.randn(y.shape, generator=torch.Generator().manual_seed(1))
    return y, *torch.autograd.grad(y, x, grad_y.to(y.dtype))


def assert_near(actual, expected, tolerance):
    for ours, exact in zip(actual, expected, strict=True):
        assert (ours - exact).norm() < tolerance * exact.norm()


def make(width=96, heads=2):
    """timm's block, and ours on the same weights."""
    block = Block(width, heads, qkv_bias=True).eval()
    for weight in block.requires_grad_(False).parameters():  # Sharp attention, and norms that do something.
        weight += torch.randn_like(weight) * (0.1 if weight.dim() == 2 else 0.3)
    layers = (block.attn.qkv, block.attn.proj, block.mlp.fc1, block.mlp.fc2)
    return block, FrozenTransformerBlock((block.norm1, block.norm2), *layers, heads=heads)


@pytest.mark.parametrize("size", [(1, 1), (5, 65), (9, 16)], ids=str)
def test_outputs_and_gradients(instruction_set, kernel_calls, size):
    (theirs, ours), x = make(), torch.randn(*size, 96) + 3
    actual = through(ours, x)
    assert kernel_calls == ["transformer_forward", "transformer_backward"]
    assert torch.equal(ours(x), actual[0])
    exact = through(copy.deepcopy(theirs).double(), x.double())
    assert_near(actual, exact, 2e-5)
    assert_near(through(ours.reference, x), exact, 2e-5)


def test_autocast_is_as_close_as_torchs(instruction_set):
    (theirs, ours), x = make(), torch.randn(3, 65, 96)
    with torch.autocast("cpu", torch.bfloat16):
        actual, peer = through(ours, x), through(theirs, x)
    for own, other, exact in zip(actual, peer, through(theirs, x), strict=True):
        assert (own - exact).norm() < 1.1 * (other - exact).norm()


def test_threads_change_no_bit(set_threads):
    (_, block), x, results = make(), torch.randn(7, 21, 96), []
    for threads in (1, 2, 3):
        set_threads(threads)
        results.append(through(block, x))
    assert_close(results[1:], [results[0]] * 2, rtol=0, atol=0)


def test_second_derivatives():
    (_, block), x = make(), torch.randn(2, 5, 96)

    def gradient_of(op):
        return lambda x: torch.autograd.grad(op(x).square().sum(), x, create_graph=True)[0]

    with sdpa_kernel(SDPBackend.MATH):  # torch's fused attention has no second derivative.
        assert_near(through(gradient_of(block), x), through(gradient_of(block.reference), x), 2e-5)


def test_compiles_as_one_graph():
    (_, block), x = make(), torch.randn(2, 5, 96)
    compiled = torch.compile(block, fullgraph=True, backend="aot_eager")
    assert_near(through(compiled, x), through(block, x), 2e-5)


def test_narrow_heads_take_the_reference(kernel_calls):
    (theirs, ours), x = make(24, 3), torch.randn(2, 5, 24)
    assert_close(ours(x), theirs(x))
    assert not kernel_calls


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 0.1)], ids=str)
def test_the_guide_is_timms_network_on_native_blocks(tmp_path, kernel_calls, dtype, tolerance):
    theirs = timm.create_model("deit_tiny_patch16_224").eval()
    timm.models._hub.save_for_hf(theirs, tmp_path, safe_serialization=True)
    ours = Transformer(Pretrained(source=str(tmp_path)), 40, (1 / 2, 5 / 6)).to(dtype)
    theirs.set_input_size((40, 40))
    images = torch.rand(2, 3, 40, 40) * 2 - 1
    mean, deviation = (torch.tensor(theirs.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))

    def expected(x):
        x = ((x + 1) / 2 - mean) / deviation
        return torch.cat(theirs.forward_intermediates(x, [5, 9], norm=True, intermediates_only=True))

    assert_near(through(lambda x: torch.cat(ours(x)), images), through(expected, images), tolerance)
    assert kernel_calls == ["transformer_forward"] * 10 + ["transformer_backward"] * 10
