"""An image that is redrawn in its own style should come back."""

import torch.nn.functional as F
from torch import Tensor

from zstgan.config import TranslateRecipe
from zstgan.training.losses.perceptual import aligned_perceptual_loss
from zstgan.training.losses.terms import Terms


def reconstruction_loss(rebuilt: Tensor, real: Tensor, recipe: TranslateRecipe) -> Tensor:
    """Weighted L1. Of an image that was translated and back, it is the cycle loss (Zhu et al., 2017)."""
    return recipe.reconstruction_weight * F.l1_loss(rebuilt, real)


def foreground_reconstruction_terms(
    images: tuple[Tensor, Tensor],
    maps: tuple[list[Tensor], list[Tensor]],
    masks: Tensor,
    recipe: TranslateRecipe,
) -> Terms:
    """On pixels and on E_v's maps, each over the foreground's area. A pair is the rebuilt, then the real."""
    area, perceptual = masks.mean() + 0.05, aligned_perceptual_loss(*maps)
    return {
        "self_reconstruction": reconstruction_loss(*images, recipe) / area,
        "perceptual": recipe.perceptual_weight * perceptual / area,
    }
