import pytest
import torch
from torch import nn
from torch.testing import assert_close

from zstgan.ops import gradient_penalty, instance_norm, reference_ops
from zstgan.ops.penalty import gradient_penalty_reference

BOTH = pytest.mark.parametrize("op", [gradient_penalty, gradient_penalty_reference])
TOLERANCES = {torch.float32: {"rtol": 1e-4, "atol": 1e-6}, torch.bfloat16: {"rtol": 2e-2, "atol": 1e-3}}


def run(op, critic, parameters, real, fake, mix):
    penalty = op(critic, real, fake, mix)
    return penalty, *torch.autograd.grad(10 * penalty, parameters, materialize_grads=True)


def patch_critic():
    return nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.Tanh(), nn.Conv2d(8, 1, 3))


@pytest.mark.parametrize("dtype", TOLERANCES, ids=str)
@pytest.mark.parametrize("shape", [(1,), (1, 1), (5, 31), (2, 7, 9), (3, 3, 67, 61)], ids=str)
def test_outputs_and_gradients(instruction_set, dtype, shape):
    real, fake = torch.randn(2, *shape).to(dtype)
    weight = (3 * torch.randn(shape[1:]) / real[0].numel() ** 0.5).requires_grad_()
    arguments = (lambda x: weight * x.float().sin(), [weight], real, fake, torch.rand(shape[0]))
    expected = run(gradient_penalty_reference, *arguments)
    assert_close(run(gradient_penalty, *arguments), expected, **TOLERANCES[dtype])


@pytest.mark.parametrize("real_layout", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize("fake_layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_patch_critic_in_any_layout(real_layout, fake_layout):
    critic = patch_critic()
    real = torch.randn(3, 3, 13, 11).contiguous(memory_format=real_layout)
    fake = torch.randn(3, 3, 13, 22).contiguous(memory_format=fake_layout)[..., ::2]
    arguments = (critic, list(critic.parameters()), real, fake, torch.rand(6)[::2])
    expected = run(gradient_penalty_reference, *arguments)
    assert_close(run(gradient_penalty, *arguments), expected, rtol=1e-4, atol=1e-4)


@BOTH
def test_known_value(op):
    # This critic's gradient is its input: norms 5, 0 and 2.5.
    real = torch.tensor([[3.0, 4.0]]).expand(3, 2)
    penalty = op(lambda x: x.square() / 2, real, torch.zeros(3, 2), torch.tensor([1.0, 0.0, 0.5]))
    assert penalty.item() == pytest.approx((16 + 1 + 2.25) / 3)


@BOTH
def test_zero_critic_gradient_is_finite(op):
    weight = torch.zeros(9, requires_grad=True)
    penalty, gradient = run(op, lambda x: x @ weight, [weight], *torch.randn(2, 4, 9), torch.rand(4))
    assert penalty.item() == pytest.approx(1, abs=1e-5)
    assert torch.equal(gradient, torch.zeros(9))


@BOTH
def test_reaches_only_the_critic(op):
    critic, fake = patch_critic(), torch.randn(2, 3, 9, 9, requires_grad=True)
    op(critic, torch.randn(2, 3, 9, 9), fake, torch.rand(2)).backward()
    assert fake.grad is None
    assert critic[0].weight.grad.abs().sum() > 0


def test_autocast_with_a_bfloat16_fake_batch():
    critic = patch_critic()
    real, fake = torch.randn(2, 4, 3, 16, 16)
    arguments = (critic, list(critic.parameters()), real, fake.bfloat16(), torch.rand(4))
    with torch.autocast("cpu", torch.bfloat16):
        actual, expected = run(gradient_penalty, *arguments), run(gradient_penalty_reference, *arguments)
    assert actual[0].dtype == torch.float32
    assert_close(actual, expected, rtol=2e-2, atol=2e-2)


def test_critic_with_a_fused_norm_inside():
    scale, shift, weight = (torch.randn(size, requires_grad=True) for size in [(2, 3), (2, 3), (3, 6, 6)])

    def critic(x):
        return instance_norm(x, scale, shift, slope=0.2).tanh() * weight

    arguments = (critic, [scale, shift, weight], *torch.randn(2, 2, 3, 6, 6), torch.rand(2))
    with reference_ops():
        expected = run(gradient_penalty, *arguments)
    assert_close(run(gradient_penalty, *arguments), expected, rtol=1e-4, atol=1e-4)


def test_bits_do_not_depend_on_threads(set_threads):
    weight = torch.randn(5, 20001, requires_grad=True)
    arguments = (lambda x: weight * x * x, [weight], *torch.randn(2, 5, 20001), torch.rand(5))
    set_threads(1)
    expected = run(gradient_penalty, *arguments)
    set_threads(3)
    assert_close(run(gradient_penalty, *arguments), expected, rtol=0, atol=0)


@BOTH
@pytest.mark.parametrize(("fake_shape", "mix_shape"), [((1, 4), (2,)), ((2, 4), (2, 1))])
def test_wrong_shapes_are_refused(op, fake_shape, mix_shape):
    with pytest.raises(ValueError, match="real and fake must have one shape"):
        op(torch.sin, torch.zeros(2, 4), torch.zeros(fake_shape), torch.zeros(mix_shape))
