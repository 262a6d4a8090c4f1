"""The type of loss terms, and a context that freezes a network."""

from collections.abc import Iterator
from contextlib import contextmanager

from torch import Tensor, nn

Terms = dict[str, Tensor]
"""Weighted loss terms by name."""


@contextmanager
def frozen(network: nn.Module) -> Iterator[None]:
    """Gradients of what is computed inside pass through `network` and leave its weights alone."""
    learning = [parameter for parameter in network.parameters() if parameter.requires_grad]
    for parameter in learning:
        parameter.requires_grad_(False)
    try:
        yield
    finally:
        for parameter in learning:
            parameter.requires_grad_(True)
