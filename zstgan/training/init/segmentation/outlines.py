"""Picks each training image's main instance, and lets SAM 2 (Ravi et al., 2024) correct its outline."""

from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from zstgan.config import Pretrained
from zstgan.extras import require_extra

_SIDE = 448  # Whole attention windows, at a fifth of the cost of SAM's own 1024.
_LEAST_OVERLAP = 0.75
_IMAGENET = ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


class Instance(NamedTuple):
    mask: Tensor
    """Of every subject in the image."""
    main: Tensor
    """Of the largest connected one."""
    singleness: float
    """From 0 to 1: how sure it is that `main` is one subject, and not several that touch."""


def main_instance(mask: Tensor) -> Instance:
    """Of a mask on the CPU."""
    labels, count = ndimage.label(mask.numpy() > 0.5)
    if count == 0:
        return Instance(mask, torch.zeros_like(mask), 0.0)
    region = labels == np.bincount(labels.ravel())[1:].argmax() + 1
    main = mask * torch.from_numpy(ndimage.binary_dilation(region, iterations=2))
    return Instance(mask, main, float(roundness(torch.from_numpy(region)[None])))


def roundness(regions: Tensor) -> Tensor:
    """Each region's overlap with the ellipse of its moments. One subject's is higher than a group's."""
    inside, axis = regions.flatten(1), torch.arange(float(regions.shape[1]))
    weights, everywhere = F.normalize(inside.float(), p=1), torch.cartesian_prod(axis, axis)
    offsets = everywhere - (weights @ everywhere)[:, None]
    spread = (offsets * weights[:, :, None]).mT @ offsets + torch.eye(2)
    ellipse = (offsets @ spread.inverse() * offsets).sum(dim=2) < 4
    return (inside & ellipse).sum(dim=1) / (inside | ellipse).sum(dim=1)


class OutlineTeacher:
    def __init__(self, model: Pretrained, device: torch.device, dtype: torch.dtype) -> None:
        require_extra("sam", "The outline teacher")
        from transformers import Sam2Config, Sam2Model

        config: Any = Sam2Config.from_pretrained(model.source, revision=model.revision or "main")
        config.prompt_encoder_config.image_size = _SIDE
        config.vision_config.backbone_feature_sizes = [[_SIDE // stride] * 2 for stride in (4, 8, 16)]
        network: Any = Sam2Model.from_pretrained(
            model.source, revision=model.revision or "main", config=config, dtype=dtype
        )
        self._network, self._dtype = network.to(device).eval(), dtype

    @torch.no_grad()
    def correct(self, image: Tensor, instance: Instance) -> Instance:
        """An outline that SAM disputes altogether stays, and is not trusted as one subject."""
        region = instance.main > 0.5
        if not region.any():
            return instance
        features = self.embed(image)
        points, scale = region.nonzero().flip(1), _SIDE / len(region)
        box = torch.cat([points.amin(dim=0), points.amax(dim=0) + 1]) * scale
        main, overlap = self._nearest(features, region, input_boxes=box.view(1, 1, 4))
        if overlap < _LEAST_OVERLAP:
            return instance._replace(singleness=0.0)

        # From one point, SAM outlines one thing. If that is all of the region, the region is no group.
        depth = ndimage.distance_transform_edt(np.pad(region.numpy(), 1))[1:-1, 1:-1]
        deepest = torch.tensor(divmod(int(depth.argmax()), len(region))).flip(0) * scale
        _, alone = self._nearest(features, main > 0.5, input_points=deepest.view(1, 1, 1, 2))
        main = _without_stipple(main, region)
        mask = torch.maximum(instance.mask - instance.main, main)
        return Instance(mask, main, 1.0 if alone > 0.9 else instance.singleness)

    def embed(self, image: Tensor) -> list[Tensor]:
        mean, deviation = image.new_tensor(_IMAGENET)[:, :, None, None]
        enlarged = F.interpolate((image[None] + 1) / 2, _SIDE, mode="bicubic")
        return list(self._network.get_image_embeddings(((enlarged - mean) / deviation).to(self._dtype)))

    def answer(self, features: list[Tensor], **prompts: Tensor) -> tuple[Tensor, Tensor]:
        """Three masks' logits for each prompt, at a quarter of SAM's side, and the quality of each."""
        prompts = {name: prompt.to(features[0]) for name, prompt in prompts.items()}
        answers = self._network(image_embeddings=features, **prompts)
        return answers.pred_masks.flatten(0, 2).float().cpu(), answers.iou_scores.flatten().float().cpu()

    def _nearest(self, features: list[Tensor], region: Tensor, **prompts: Tensor) -> tuple[Tensor, float]:
        """Of SAM's three answers, the one most like `region`, and their intersection over union."""
        logits = F.interpolate(self.answer(features, **prompts)[0][None], len(region), mode="bicubic")[0]
        overlaps = ((logits > 0) & region).sum(dim=(1, 2)) / ((logits > 0) | region).sum(dim=(1, 2)).clamp(
            min=1
        )
        return torch.sigmoid(2 * logits[overlaps.argmax()]), float(overlaps.max())


def _without_stipple(mask: Tensor, region: Tensor) -> Tensor:
    """Where SAM is unsure, it gives a fine pattern of holes. Deep inside `region` those are filled."""
    values = mask.numpy()
    is_deep = ndimage.minimum_filter(region.numpy(), 9) & (ndimage.uniform_filter(values, 9) > 0.15)
    return torch.from_numpy(np.maximum((ndimage.uniform_filter(values, 3) - 0.25) * 2, is_deep).clip(0, 1))
