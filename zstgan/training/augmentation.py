"""Changes of colour and of view, for training."""

import torch.nn.functional as F
from torch import Tensor


def hue_turned(images: Tensor, radians: Tensor) -> Tensor:
    """Rotates hue about the grey axis, by [N, 1] angles. The result may leave the range of the colours."""
    radians = radians[:, :, None, None]
    grey, across = images.mean(dim=1, keepdim=True), (images.roll(1, 1) - images.roll(-1, 1)) / 3**0.5
    turned: Tensor = grey + (images - grey) * radians.cos() + across * radians.sin()
    return turned


def warped(
    images: Tensor, views: Tensor, size: tuple[int, int] | None = None, padding: str = "border"
) -> Tensor:
    """Resamples images through the [N, 2, 3] affine maps of `affine_grid`."""
    grid = F.affine_grid(views, [len(views), 1, *(size or images.shape[2:])], align_corners=False)
    return F.grid_sample(images, grid, padding_mode=padding, align_corners=False)
