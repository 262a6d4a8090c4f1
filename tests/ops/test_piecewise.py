import pytest
import torch
from torch import nn
from torch.testing import assert_close

from zstgan.config import PRESETS, amend
from zstgan.nets.critics import PatchCritic, StyleCritic
from zstgan.ops import PiecewiseLinear, gradient_penalty
from zstgan.ops.penalty import gradient_penalty_reference

SHAPE = {"size": 32, "critic_width": 6, "style_size": 19, "hidden_width": 33}
ARCHITECTURE = amend(PRESETS["paper"], {"architecture": SHAPE}).architecture


def style_case(count):
    network = StyleCritic(ARCHITECTURE, 7)
    return network, network.given(torch.randn(count, 7)), torch.randn(2, count, 19)


def wide_style_case(count):
    """Large enough for `tall_product`."""
    network = StyleCritic(ARCHITECTURE.model_copy(update={"hidden_width": 4099, "style_size": 1000}), 31)
    return network, network.given(torch.randn(count, 31)), torch.randn(2, count, 1000)


def patch_case(count):
    network = PatchCritic(ARCHITECTURE).to(memory_format=torch.channels_last)
    return network, network.realness, torch.randn(2, count, 32, 32, 3).permute(0, 1, 4, 2, 3)


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("case", [style_case, wide_style_case, patch_case])
def test_the_tangent_pass_matches_autograd(case, count):
    torch.manual_seed(0)
    network, critic, (real, fake) = case(count)
    mix, weights = torch.rand(count), list(network.parameters())
    penalties = [op(critic, real, fake, mix) for op in (gradient_penalty, gradient_penalty_reference)]
    actual, expected = (
        torch.autograd.grad(3 * value, weights, materialize_grads=True) for value in penalties
    )
    assert_close(*penalties)
    assert_close(actual, expected, rtol=1e-4, atol=1e-6)
    assert any(gradient.abs().max() > 1e-3 for gradient in expected)


def test_the_penalty_takes_the_tangent_pass():
    _, critic, (real, fake) = style_case(2)
    penalty = gradient_penalty(critic, real, fake, torch.rand(2))
    assert "_InputGradient" in penalty.grad_fn.next_functions[0][0].name()


def test_a_critic_with_no_gradient_has_a_finite_one():
    network, critic, (real, fake) = style_case(3)
    nn.init.zeros_(network.layers[-1].weight)
    gradient_penalty(critic, real, fake, torch.rand(3)).backward()
    assert all(layer.weight.grad.isfinite().all() for layer in network.layers[::2])


@pytest.mark.parametrize("middle", [[nn.Tanh()], []])
def test_other_critics_are_refused(middle):
    critic = PiecewiseLinear([nn.Linear(4, 4), *middle, nn.Linear(4, 1)])
    with pytest.raises(ValueError, match="leaky ReLU"):
        gradient_penalty(critic, torch.randn(2, 4), torch.randn(2, 4), torch.rand(2))
