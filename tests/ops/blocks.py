"""Comparisons for the frozen blocks."""

import torch


def through(op, x):
    """The output, and the input's gradient."""
    x = x.detach().requires_grad_()
    y = op(x)
    grad_y = torch.randn(y.shape, generator=torch.Generator().manual_seed(1))
    return y, *torch.autograd.grad(y, x, grad_y.to(y.dtype))


def assert_near(actual, expected, tolerance=1e-5):
    for ours, exact in zip(actual, expected, strict=True):
        assert (ours - exact).norm() < tolerance * exact.norm()
