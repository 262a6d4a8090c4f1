"""The pretrained networks that score results. Neither may be part of a model or of its training."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from functools import cached_property, partial, reduce
from pathlib import Path

import numpy as np
import safetensors.torch
import timm
import torch
import torch.nn.functional as F
from timm.layers.pos_embed import resample_abs_pos_embed
from timm.models.vision_transformer import VisionTransformer
from torch import Tensor, nn

from zstgan.config import Architecture, Pretrained
from zstgan.data.cache import cached_array
from zstgan.errors import ZstganError
from zstgan.io.hub import pretrained_file
from zstgan.io.images import Pixels
from zstgan.nets.backbone import fold_batch_norms
from zstgan.nets.transformer import fused_block
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import Floats
from zstgan.training.hardware import uses_bf16

JUDGED_SIZE = 128
"""Every image is scored at this side, so that models of any size compare."""

_BATCH_SIZE = 8
_TRANSFORMERS_NAMES = {
    "cls_token": "embeddings.cls_token",
    "pos_embed": "embeddings.position_embeddings",
    "patch_embed.proj": "embeddings.patch_embeddings.projection",
    "blocks": "encoder.layer",
    "norm.": "layernorm.",
    "norm1": "layernorm_before",
    "norm2": "layernorm_after",
    "attn.qkv": "attention.attention.qkv",
    "attn.proj": "attention.output.dense",
    "mlp.fc1": "intermediate.dense",
    "mlp.fc2": "output.dense",
}
"""The judge's weights have the names of Hugging Face's ViT, not those of timm's."""


class FeatureNetwork(ABC):
    name: str
    weights: Pretrained
    _copies: str
    """A pattern for the names under which these weights, or near copies of them, are published."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._known: dict[bytes, Floats] = {}

    @classmethod
    def check_independent(cls, architecture: Architecture) -> None:
        for role, network in (("backbone", architecture.backbone), ("guide", architecture.guide)):
            if network is not None and re.search(cls._copies, _published_name(network), re.IGNORECASE):
                raise ZstganError(
                    f"The model's {role}, {network.source}, is the {cls.name} that would score it.\n"
                    f"Train with another {role}, or score only classification."
                )

    def __call__(self, pixels: Pixels, subject: str) -> Floats:
        """Cached, since real images and baselines are the same for every model. `subject` is for the bar."""
        hashes = [hashlib.sha256(image.tobytes()).digest() for image in pixels]
        key = self.weights, pixels.shape, hashes
        features = cached_array("features", key, lambda: self._of(pixels, hashes, subject))
        self._known.update(zip(hashes, features, strict=True))
        return features

    @torch.inference_mode()
    def _of(self, pixels: Pixels, hashes: list[bytes], subject: str) -> Floats:
        new = list({key: at for at, key in enumerate(hashes) if key not in self._known}.values())
        for start in range(0, len(new), _BATCH_SIZE):
            batch = new[start : start + _BATCH_SIZE]
            features = self._forward(torch.tensor(pixels[batch]).permute(0, 3, 1, 2) / 255).numpy()
            self._known.update(zip((hashes[at] for at in batch), features, strict=True))
            self._reporter.progress(f"{self.name}: {subject}", (start + len(batch)) / len(new))
        return np.stack([self._known[key] for key in hashes])

    @abstractmethod
    def _forward(self, images: Tensor) -> Tensor:
        """`images` run from 0 to 1."""


class Vit(FeatureNetwork):
    """The judge's features: the class token of `JUDGED_SIZE` crops, at unit length."""

    name = "ViT"
    weights = Pretrained(
        source="google/vit-base-patch16-224", revision="3f49326eb077187dfe1c2a2bb15fbd74e6ab91e3"
    )
    _copies = r"vit-base-patch16-(224|384)|vit_base_patch16_(224|384)\.orig_in21k"

    @cached_property
    def _network(self) -> nn.Module:
        stored, state = safetensors.torch.load_file(pretrained_file(self.weights, "model.safetensors")), {}
        with torch.device("meta"):
            network = VisionTransformer(
                JUDGED_SIZE, num_classes=0, norm_layer=partial(nn.LayerNorm, eps=1e-12)
            )
        for key in network.state_dict():
            name = reduce(lambda text, names: text.replace(*names), _TRANSFORMERS_NAMES.items(), f"vit.{key}")
            parts = dict.fromkeys(name.replace("qkv", part) for part in ("query", "key", "value"))
            state[key] = torch.cat([stored[part] for part in parts])
        grid = list(network.patch_embed.grid_size)
        state["pos_embed"] = resample_abs_pos_embed(state["pos_embed"], grid, antialias=False)
        network.load_state_dict(state, assign=True)
        network.blocks = nn.Sequential(*map(fused_block, network.eval().blocks))
        return network

    def _forward(self, images: Tensor) -> Tensor:
        network = self._network
        with torch.autocast("cpu", torch.bfloat16, uses_bf16("auto", images.device)):
            return F.normalize(network(2 * images - 1).float())


class Inception(FeatureNetwork):
    """For FID and KID: torchvision's ImageNet weights at 299 px, not the TensorFlow ones of most papers."""

    name = "Inception"
    weights = Pretrained(
        source="timm/inception_v3.tv_in1k", revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c"
    )
    _copies = r"inception_v3\.tv_in1k"

    @cached_property
    def _network(self) -> nn.Module:
        network = timm.create_model("inception_v3", num_classes=0)
        stored = safetensors.torch.load_file(pretrained_file(self.weights, "model.safetensors"))
        network.load_state_dict({key: stored[key] for key in network.state_dict()})
        fold_batch_norms(network.eval())
        return network.to(memory_format=torch.channels_last)

    def _forward(self, images: Tensor) -> Tensor:
        # These weights were trained from -1 to 1; torchvision converts to that inside its own model.
        features: Tensor = self._network(F.interpolate(2 * images - 1, 299, mode="bilinear", antialias=True))
        return features


def _published_name(network: Pretrained) -> str:
    """A folder may be called anything, but timm's configuration says what it holds."""
    config_file = Path(network.source, "config.json")
    if not config_file.is_file():
        return network.source
    config = json.loads(config_file.read_bytes())
    return f"{config.get('architecture')}.{config.get('pretrained_cfg', {}).get('tag')}"
