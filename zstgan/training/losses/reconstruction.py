"""Reconstruction losses, between an image and its translation to its own style."""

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
    # Each subject has its own area, so that a batch gives the same gradient however ranks share it out.
    weights = 1 / (masks.mean(dim=(1, 2, 3)) + 0.05)
    errors = (images[0] - images[1]).abs().mean(dim=(1, 2, 3))
    return {
        "self_reconstruction": recipe.reconstruction_weight * (weights * errors).mean(),
        "perceptual": recipe.perceptual_weight * (weights * aligned_perceptual_loss(*maps)).mean(),
    }
