"""The foreground mask inside a whole-frame model's E_v. The subject family has the segmenter in its place."""

import torch.nn.functional as F
from torch import Tensor, nn

_WIDTH = 16


class ForegroundHead(nn.Module):
    """Feature maps, finest first, to a logit for each position of the finest."""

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
