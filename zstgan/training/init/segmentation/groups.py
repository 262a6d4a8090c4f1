"""Labels photos of groups, such as bouquets and beds, which no pasted scene quite imitates.

A linear probe on the transformer's tokens says what is a subject, the segmenter gives the edges, and SAM 2
tells the instances apart. Foreground that SAM leaves undivided teaches the mask and no boxes.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from zstgan.nets.segmenter import Segmenter
from zstgan.nets.transformer import Transformer
from zstgan.training.init.segmentation.outlines import OutlineTeacher, roundness
from zstgan.training.init.segmentation.scenes import UNKNOWN, Scenes
from zstgan.training.init.segmentation.teacher import fit_probe

_PROBE_SCENES = 320
_CLOSE_UP = 0.25  # of the photo. On a larger subject, SAM would outline the petals.
_MOST_UNDIVIDED = 1.5  # times the area of the instances
_PROMPTS, _ROUNDS = 16, 3
_LEAST_QUALITY, _LEAST_ROUNDNESS, _LEAST_AREA, _MOST_OVERLAP = 0.6, 0.72, 16, 0.15


class GroupTeacher:
    def __init__(
        self, segmenter: Segmenter, outliner: OutlineTeacher, network: Transformer, scenes: Scenes, side: int
    ) -> None:
        self._segmenter, self._outliner, self._network = segmenter, outliner, network
        tokens, shares = [], []
        for _ in range(_PROBE_SCENES // 8):
            scene = scenes.batch(8, side, network.mean.device)
            [maps] = network(scene.image)
            tokens.append(maps.permute(0, 2, 3, 1).flatten(0, 2))
            shares.append(F.adaptive_avg_pool2d(scene.mask, maps.shape[2]).flatten())
        inside = torch.cat(shares)
        with torch.enable_grad():
            self._probe = fit_probe(torch.cat(tokens), inside, torch.ones_like(inside))

    def label(self, image: Tensor) -> tuple[Tensor, Tensor] | None:
        """An image's mask and instance ids, on the CPU. None for a close-up, or a crowd too dense for SAM."""
        seen = self._segmenter.segment(image[None])
        if seen.main_mask().mean() > _CLOSE_UP:
            return None
        side = image.shape[1]
        logits = F.conv2d(self._network(image[None])[0], self._probe[None, :-1, None, None], self._probe[-1:])
        probed = 2 * F.interpolate(logits, side, mode="bilinear")[0, 0].clamp(-4, 4).cpu()
        own = seen.mask[0, 0].cpu()
        mask = torch.sigmoid(1.5 * (own.logit(0.02) + probed))
        outlines = self._instances(image, torch.sigmoid(0.4 * own.logit(0.01) + probed))
        ids = torch.where(mask > 0.5, UNKNOWN, 0)
        for number, outline in reversed(list(enumerate(outlines, 1))):
            inside = torch.sigmoid(2 * F.interpolate(outline[None, None], side, mode="bicubic")[0, 0])
            mask = torch.maximum(mask, F.avg_pool2d(inside[None], 3, 1, 1)[0])
            ids[inside > 0.5] = number
        return None if (ids == UNKNOWN).sum() > _MOST_UNDIVIDED * (ids > 0).sum() + side else (mask, ids)

    def _instances(self, image: Tensor, likelihood: Tensor) -> list[Tensor]:
        """The logits of round, whole things that do not overlap, the best first."""
        features = self._outliner.embed(image)
        likelihood = F.adaptive_avg_pool2d(likelihood[None], features[0].shape[2])[0]
        untried, merits = likelihood > 0.5, []
        found: list[Tensor] = []
        for _ in range(_ROUNDS):
            points = untried.nonzero()
            if len(points) < _LEAST_AREA:
                break
            points = points[torch.linspace(0, len(points) - 1, _PROMPTS + 2).long()[1:-1]]
            logits, quality = self._outliner.answer(
                features, input_points=4.0 * points.flip(1)[None, :, None] + 2
            )
            masks = logits > 0
            areas, round_ = masks.sum(dim=(1, 2)), roundness(masks)
            fits = (quality > _LEAST_QUALITY) & (round_ > _LEAST_ROUNDNESS) & (areas >= _LEAST_AREA)
            fits &= ((masks * likelihood).sum(dim=(1, 2)) > 0.55 * areas) & (
                areas < _CLOSE_UP * untried.numel()
            )
            found += logits[fits]
            merits += (quality * round_ * areas**0.04)[fits].tolist()
            untried &= ~masks[fits].any(dim=0)
            untried[points[:, 0], points[:, 1]] = False
        taken, chosen = torch.zeros_like(untried), []
        for _, logits in sorted(zip(merits, found, strict=True), key=lambda pair: -pair[0]):
            if taken[logits > 0].float().mean() < _MOST_OVERLAP:
                taken |= logits > 0
                chosen.append(logits)
        return chosen
