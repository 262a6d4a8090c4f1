import pytest
import torch

from tests.ops.blocks import assert_near, through
from zstgan.ops import warp
from zstgan.ops.warping import warp_reference


def draw(height, width):
    """The maps flip, shear and reach past the border."""
    return torch.randn(5, 3, height, width), torch.randn(5, 2, 3) * 0.7


@pytest.mark.parametrize("size", [(1, 1), (1, 6), (13, 7), (20, 70)], ids=str)
def test_outputs_and_gradients(kernel_calls, size):
    images, maps = draw(*size)
    exact = through(lambda x: warp_reference(x, maps.double()), images.double())
    assert_near(through(lambda x: warp(x, maps), images), exact)
    assert kernel_calls == ["warp"] * 2


def test_second_derivatives():
    images, maps = draw(9, 11)

    def gradient(x):
        return torch.autograd.grad(warp(x, maps).square().sum(), x, create_graph=True)[0]

    # The gradient is linear and symmetric in x, so it is its own derivative.
    direction = torch.randn_like(images).requires_grad_()
    second = torch.autograd.grad(gradient(images.requires_grad_()), images, direction.detach())
    assert_near(second, [gradient(direction)])


@pytest.mark.parametrize("value", [torch.nan, torch.inf, -1e30])
def test_a_wild_map_stays_on_the_image(value):
    assert warp(torch.ones(1, 3, 4, 5), torch.full((1, 2, 3), value)).eq(1).all()
