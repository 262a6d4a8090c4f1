"""The networks that only training needs: D_s and the two kinds of D_d. C is one linear layer."""

from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from zstgan.config import Architecture
from zstgan.nets.layers import Conv2d
from zstgan.nets.visual import as_style, halving_convolutions
from zstgan.ops import PiecewiseLinear


class StyleCritic(nn.Module):
    """D_s: high for a style that E_v would give an image with this description."""

    def __init__(self, architecture: Architecture, description_size: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(architecture.style_size + description_size, architecture.hidden_width),
            nn.LeakyReLU(0.2),
            nn.Linear(architecture.hidden_width, 1),
        )

    def given(self, description: Tensor) -> PiecewiseLinear:
        return PiecewiseLinear(list(self.layers), description)


class PatchCritic(nn.Module):
    """The paper's D_d: a PatchGAN (Isola et al., 2017) as head g, and an image's style as head m."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        self.trunk, channels = halving_convolutions(3, architecture.critic_width, architecture.size)
        self.realness_head = nn.Conv2d(channels, 1, 3, padding=1, bias=False)
        self.style_head = Conv2d(channels, architecture.style_size, 2)

    @property
    def realness(self) -> PiecewiseLinear:
        return PiecewiseLinear([*self.trunk, self.realness_head])

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        features = self.trunk(image)
        return self.realness_head(features), as_style(self.style_head(features).flatten(1), self.architecture)


class ProjectedHead(nn.Module):
    """Scores each patch of one feature map for looking real, and like the style.

    It is a projection discriminator (Miyato and Koyama, 2018) under spectral norm (Miyato et al., 2018).
    """

    def __init__(self, channels: int, width: int, style_size: int, *, halve: bool) -> None:
        super().__init__()
        first = Conv2d(channels, width, 4, stride=2, padding=1) if halve else nn.Conv2d(channels, width, 1)
        self.layers = nn.Sequential(
            spectral_norm(first),
            nn.LeakyReLU(0.2),
            spectral_norm(Conv2d(width, width, 3, padding=1)),
            nn.LeakyReLU(0.2),
        )
        self.direction = nn.Linear(style_size, width)
        self.gain: float = 2 * width**-0.5

    def forward(self, features: Tensor, style: Tensor) -> Tensor:
        # The bias of `direction` is the unconditional score; its weight is the projection term.
        score: Tensor = self.direction(style)[:, None] @ self.layers(features).flatten(2)
        return score.float() * self.gain


class ProjectedCritic(nn.Module):
    """D_d's head g on frozen feature maps, as in Projected GAN (Sauer et al., 2021). Head m is E_v itself.

    The maps are E_v's, then any of the feature network's.
    """

    def __init__(self, architecture: Architecture, channels: list[int]) -> None:
        super().__init__()
        self.heads = nn.ModuleList(
            ProjectedHead(
                count,
                architecture.critic_width * min(2, 1 + level // 2),
                architecture.style_size,
                halve=level < 2,
            )
            for level, count in enumerate(channels)
        )

    def forward(self, maps: list[Tensor], style: Tensor) -> list[Tensor]:
        return [head(features, style) for head, features in zip(self.heads, maps[1:], strict=True)]
