"""The training images with their labels and descriptions. Nothing else reaches the networks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import torch
from PIL import Image
from torch import Tensor

from zstgan.data.cache import scratch_array
from zstgan.io.images import Pixels
from zstgan.nets.devices import signal_of, upload

_CHUNK = 32
_RESIDENT_SHARE = 0.25
"""The largest share of a GPU's free memory that the images may take."""


def to_tensor(pixels: Pixels, device: torch.device) -> Tensor:
    """Pixels as a channels-last batch from -1 to 1."""
    return signal_of(upload(torch.tensor(pixels), device))


@dataclass
class Examples:
    pixels: Pixels
    labels: Tensor
    descriptions: Tensor | None
    """[choices, images, size]."""
    device: torch.device
    read_photo: Callable[[int, int], Image.Image] | None = None
    """Reads the uncropped image, given its index and a least size. Without it, no image is cropped again."""

    def __len__(self) -> int:
        return len(self.labels)

    def images(self, indices: Tensor) -> Tensor:
        """A batch of images on the device. `indices` are on the CPU, like every random choice."""
        if self._resident is None:
            return to_tensor(self.pixels[indices.tolist()], self.device)
        return signal_of(self._resident[upload(indices, self.device)])

    def replace(self, index: int, crop: Pixels) -> None:
        if not self.pixels.flags.writeable:  # Other runs share the cache.
            cached, self.pixels = self.pixels, scratch_array(self.pixels.shape, self.pixels.dtype)
            self.pixels[:] = cached
        self.pixels[index] = crop
        if self._resident is not None:
            self._resident[index] = torch.tensor(crop)

    def in_chunks(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Every image once: indices and images."""
        for indices in torch.arange(len(self)).split(_CHUNK):
            yield indices, self.images(indices)

    def spread(self, most: int) -> Tensor:
        """Evenly spaced indices."""
        return torch.linspace(0, len(self) - 1, min(len(self), most)).long()

    def sample(self, count: int, rng: torch.Generator) -> Tensor:
        draws = torch.rand(count, generator=rng, dtype=torch.float64) * self._cumulative_weights[-1]
        return torch.searchsorted(self._cumulative_weights, draws)

    @cached_property
    def _resident(self) -> Tensor | None:
        """The pixels on the GPU, if they fit."""
        device = self.device
        if device.type != "cuda" or self.pixels.nbytes > _RESIDENT_SHARE * torch.cuda.mem_get_info(device)[0]:
            return None
        resident = torch.empty(self.pixels.shape, dtype=torch.uint8, device=device)
        for start in range(0, len(self), _CHUNK):
            resident[start : start + _CHUNK] = torch.tensor(self.pixels[start : start + _CHUNK])
        return resident

    @cached_property
    def _cumulative_weights(self) -> Tensor:
        # Halfway to balanced: large classes do not swamp the rest, and small ones are not learned by heart.
        return torch.bincount(self.labels).double().rsqrt()[self.labels].cumsum(0)
