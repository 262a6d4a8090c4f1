"""E_v, the visual encoder, which computes the style of an image."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Architecture, Pretrained
from zstgan.nets.backbone import STRIDES, Backbone
from zstgan.nets.layers import Conv2d, unit_power
from zstgan.nets.standardise import Standardise

_WIDTH = 16
_MAP_STRIDES = [4, *STRIDES]
_UNSEEN_PART = 2e-6


class ForegroundHead(nn.Module):
    """Predicts foreground logits at the finest of the maps, for a model with no segmenter."""

    def __init__(self, channels: list[int]) -> None:
        super().__init__()
        self.project = nn.ModuleList(nn.Conv2d(count, _WIDTH, 1) for count in channels)
        self.decide = nn.Conv2d(_WIDTH, 1, 1)

    def forward(self, maps: list[Tensor]) -> Tensor:
        hidden = self.project[-1](maps[len(self.project) - 1])
        for level in reversed(range(len(self.project) - 1)):
            finer = self.project[level](maps[level])
            hidden = finer + F.interpolate(hidden, size=finer.shape[2:], mode="bilinear")
        logits: Tensor = self.decide(F.relu(hidden))
        return logits


def as_style(outputs: Tensor, architecture: Architecture) -> Tensor:
    """A head's outputs as a style. With domain codes, that is the probability of each class."""
    if architecture.domain_codes:
        return outputs.softmax(dim=1)
    return unit_power(outputs) if architecture.unit_styles else outputs


class StatisticsEncoder(nn.Module):
    """A linear head on the statistics of frozen features, gathered over the image's subject."""

    def __init__(self, architecture: Architecture, backbone: Pretrained) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(backbone)
        self.channels = [3, *self.backbone.channels]
        self.standardise_maps = nn.ModuleList(Standardise(count) for count in self.channels)
        self.statistic_sizes = [2 * count for count in self.channels[:-1]] + self.channels[-1:]
        inputs = sum(self.statistic_sizes) + architecture.part_values
        self.standardise = Standardise(inputs)
        self.head = nn.Linear(inputs, architecture.style_size)

    @property
    def trainable(self) -> nn.Module:
        """The layers that stage 1 trains."""
        return self.head

    def raw_maps(self, image: Tensor) -> list[Tensor]:
        """The colours at stride 4, then the backbone's features."""
        return [F.avg_pool2d(image, 4), *self.backbone(image)]

    def standardised(self, raw_maps: list[Tensor]) -> list[Tensor]:
        return [standardise(x) for standardise, x in zip(self.standardise_maps, raw_maps, strict=True)]

    def maps(self, image: Tensor) -> list[Tensor]:
        return self.standardised(self.raw_maps(image))

    def statistics(self, maps: list[Tensor], subject: Tensor) -> Tensor:
        """Each map's mean and deviation over a subject at stride 4. The coarsest gives only its mean."""
        found = []
        for x, stride in zip(maps, _MAP_STRIDES, strict=True):
            weights = F.avg_pool2d(subject, stride // 4).flatten(2) + 1e-3
            weights = weights / weights.sum(dim=2, keepdim=True)
            positions = x.flatten(2).transpose(1, 2)
            mean = (weights @ positions)[:, 0]
            found.append(mean)
            if stride < STRIDES[-1]:
                variance = (weights @ positions.square())[:, 0] - mean.square()
                found.append((variance.clamp(min=0) + 1e-3).sqrt())
        return torch.cat(found, dim=1)

    def style_of(self, statistics: Tensor) -> Tensor:
        return as_style(self.head(self.standardise(statistics)), self.architecture)


class BackboneEncoder(StatisticsEncoder):
    """E_v of the whole-frame models. It takes a centre crop, and predicts its own foreground mask."""

    def __init__(self, architecture: Architecture, backbone: Pretrained) -> None:
        super().__init__(architecture, backbone)
        self.finder = ForegroundHead(self.channels[:-1])

    def subject(self, maps: list[Tensor]) -> Tensor:
        """The foreground mask at stride 4. It has no gradient, so G cannot learn to hide from it."""
        with torch.no_grad():
            return torch.sigmoid(self.finder(maps))

    def forward(self, picture: Tensor) -> Tensor:
        maps = self.maps(picture)
        return self.style_of(self.statistics(maps, self.subject(maps)))


class PartsEncoder(StatisticsEncoder):
    """Takes the segmenter's mask and parts. Its style ends in a table of each part's colour and texture."""

    part_axes: Tensor

    def __init__(self, architecture: Architecture, backbone: Pretrained) -> None:
        super().__init__(architecture, backbone)
        self.register_buffer("part_axes", torch.randn(sum(self.channels[:-1]), architecture.part_size) / 10)

    def part_means(self, maps: list[Tensor], subject: Tensor, parts: Tensor) -> Tensor:
        """Each part's mean features, [N, parts, channels]. A hidden part uses its likeliest positions."""
        inner = subject * subject  # An edge's features are half background.
        shares = F.interpolate(parts, scale_factor=2.0, mode="bilinear")
        weights = inner * (shares * shares + _UNSEEN_PART) + 1e-9
        means = []
        for x, stride in zip(maps[:-1], _MAP_STRIDES, strict=False):
            pooled = (F.avg_pool2d(weights, stride // 4) if stride > 4 else weights).flatten(2)
            means.append(pooled / pooled.sum(dim=2, keepdim=True) @ x.flatten(2).transpose(1, 2))
        return torch.cat(means, dim=2)

    def statistics_with_parts(self, maps: list[Tensor], subject: Tensor, parts: Tensor) -> Tensor:
        table = self.part_means(maps, subject, parts) @ self.part_axes
        return torch.cat([self.statistics(maps, subject), table.flatten(1)], dim=1)

    def with_colours_of(self, statistics: Tensor, image: Tensor, subject: Tensor, parts: Tensor) -> Tensor:
        """`statistics` with the mean colour and the parts' colours of another image. It needs no backbone."""
        colours, size = self.standardise_maps[0](F.avg_pool2d(image, 4)), self.architecture.part_size
        mean = (colours * subject).sum(dim=(2, 3)) / (subject.sum(dim=(2, 3)) + 1e-3)
        own = self.part_means([colours, colours], subject, parts) @ self.part_axes[:3, :3]
        _, middle, table = statistics.tensor_split([3, -self.architecture.part_values], dim=1)
        table = torch.cat([own, table.unflatten(1, (-1, size))[:, :, 3:]], dim=2)
        return torch.cat([mean, middle, table.flatten(1)], dim=1)

    def forward(self, picture: Tensor, mask: Tensor, parts: Tensor) -> Tensor:
        return self.style_of(self.statistics_with_parts(self.maps(picture), F.avg_pool2d(mask, 4), parts))


def halving_convolutions(inputs: int, width: int, size: int) -> tuple[nn.Sequential, int]:
    """4x4 stride 2 convolutions down to 2x2 (six of them at 128 px), and the channels that they end on."""
    stack = nn.Sequential()
    for level in range(size.bit_length() - 2):
        outputs = width * 2 ** min(level, 5)
        stack.extend([Conv2d(inputs, outputs, 4, stride=2, padding=1), nn.LeakyReLU(0.01)])
        inputs = outputs
    return stack, inputs


class ConvolutionalEncoder(nn.Module):
    """The paper's E_v, trained from scratch."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width
        halving, channels = halving_convolutions(width, width, architecture.size)
        self.layers = nn.Sequential(
            nn.ZeroPad2d((1, 2, 1, 2)),
            nn.Conv2d(3, width, 4),
            nn.LeakyReLU(0.01),
            *halving,
            Conv2d(channels, architecture.style_size, 2),
            nn.Flatten(),
        )
        for layer in self.layers:
            if isinstance(layer, nn.Conv2d):  # With no normalisation, torch's default lets the image fade.
                nn.init.kaiming_normal_(layer.weight)

    @property
    def trainable(self) -> nn.Module:
        return self.layers

    def style_of(self, image: Tensor) -> Tensor:
        return as_style(self.layers(image), self.architecture)

    def forward(self, picture: Tensor) -> Tensor:
        return self.style_of(picture)


VisualEncoder = PartsEncoder | BackboneEncoder | ConvolutionalEncoder
