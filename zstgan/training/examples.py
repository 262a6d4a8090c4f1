"""The training pictures, with what is known of each. Nothing else of a data set reaches the networks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from zstgan.pictures import Pixels

_CHUNK = 32


def to_tensor(pixels: Pixels, device: torch.device) -> Tensor:
    """Channels-last, from -1 to 1."""
    return torch.tensor(pixels, device=device).permute(0, 3, 1, 2).float() / 127.5 - 1


@dataclass(frozen=True)
class Examples:
    pixels: Pixels
    labels: Tensor
    descriptions: Tensor | None
    """[choices, pictures, size]."""
    device: torch.device

    def __len__(self) -> int:
        return len(self.labels)

    def pictures(self, indices: Tensor) -> Tensor:
        return to_tensor(self.pixels[indices.tolist()], self.device)

    def in_chunks(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Every picture once: indices and pictures."""
        for indices in torch.arange(len(self)).split(_CHUNK):
            yield indices, self.pictures(indices)

    def sample(self, count: int, chance: torch.Generator) -> Tensor:
        draws = torch.rand(count, generator=chance, dtype=torch.float64) * self._cumulative_weights[-1]
        return torch.searchsorted(self._cumulative_weights, draws)

    @cached_property
    def _cumulative_weights(self) -> Tensor:
        # Halfway to balanced: large classes do not swamp the rest, and small ones are not learned by heart.
        return torch.bincount(self.labels).double().rsqrt()[self.labels].cumsum(0)
