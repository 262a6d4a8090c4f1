"""E_a, the attribute encoder: a description and noise to a style."""

import torch
from torch import Tensor, nn

from zstgan.config import Architecture
from zstgan.nets.layers import unit_power
from zstgan.nets.standardise import Standardise


class AttributeEncoder(nn.Module):
    """A two-layer MLP. Over a backbone it corrects a linear map, which is fitted before stage 1."""

    def __init__(self, architecture: Architecture, description_size: int) -> None:
        super().__init__()
        self.unit_styles = architecture.unit_styles
        self.standardise = Standardise(description_size)
        self.linear = nn.Linear(description_size, architecture.style_size) if architecture.backbone else None
        self.layers = nn.Sequential(
            nn.Linear(description_size + architecture.noise_size, architecture.hidden_width),
            nn.LeakyReLU(0.2),
            nn.Linear(architecture.hidden_width, architecture.style_size),
        )

    def forward(self, description: Tensor, noise: Tensor) -> Tensor:
        description = self.standardise(description)
        style: Tensor = self.layers(torch.cat([description, noise], dim=1))
        if self.linear is not None:
            style = style + self.linear(description)
        return unit_power(style) if self.unit_styles else style
