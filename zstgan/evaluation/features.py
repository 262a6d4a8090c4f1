"""The two pretrained networks that look at results. Neither is part of any training loss."""

import hashlib
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Pretrained
from zstgan.data.cache import cached_file
from zstgan.files import fingerprint
from zstgan.hub import pretrained_file
from zstgan.nets.backbone import fold_batch_norms
from zstgan.pictures import Pixels
from zstgan.reporting import Reporter
from zstgan.runtime.backend import Floats

_BATCH_SIZE = 8
_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
_DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


class FeatureNetwork(ABC):
    name: str
    weights: Pretrained

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter

    def __call__(self, pixels: Pixels, subject: str) -> Floats:
        """Cached, since real pictures and baselines are the same for every model. `subject` names them."""
        name = fingerprint(self.weights, pixels.shape, hashlib.sha256(pixels.tobytes()).hexdigest())
        path = cached_file("features", f"{name}.npy", lambda file: np.save(file, self._of(pixels, subject)))
        return np.asarray(np.load(path))

    @torch.inference_mode()
    def _of(self, pixels: Pixels, subject: str) -> Floats:
        rows: dict[bytes, int] = {}
        firsts = [rows.setdefault(hashlib.sha256(x.tobytes()).digest(), at) for at, x in enumerate(pixels)]
        distinct, places = np.unique(firsts, return_inverse=True)
        features = []
        for start in range(0, len(distinct), _BATCH_SIZE):
            batch = torch.tensor(pixels[distinct[start : start + _BATCH_SIZE]])
            features.append(self._look(batch.permute(0, 3, 1, 2) / 255))
            self._reporter.progress(f"{self.name}: {subject}", (start + len(batch)) / len(distinct))
        return np.asarray(torch.cat(features).numpy()[places])

    @abstractmethod
    def _look(self, pictures: Tensor) -> Tensor:
        """`pictures` run from 0 to 1."""


class Dinov2(FeatureNetwork):
    """The judge's: the pooled output at 126 px, at unit length."""

    name = "DINOv2"
    weights = Pretrained(source="facebook/dinov2-small", revision="ed25f3a31f01632728cabb09d1542f84ab7b0056")

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModel
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()  # type: ignore[no-untyped-call]
        pretrained_file(self.weights, "config.json")
        return AutoModel.from_pretrained(pretrained_file(self.weights, "model.safetensors").parent).eval()

    def _look(self, pictures: Tensor) -> Tensor:
        resized = F.interpolate(pictures, 126, mode="bicubic", antialias=True)
        return F.normalize(self._network((resized - _MEAN) / _DEVIATION).pooler_output)


class Inception(FeatureNetwork):
    """For FID and KID: torchvision's ImageNet weights at 299 px, not the TensorFlow ones of most papers."""

    name = "Inception"
    weights = Pretrained(
        source="timm/inception_v3.tv_in1k", revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c"
    )

    @cached_property
    def _network(self) -> nn.Module:
        import timm

        network = timm.create_model("inception_v3", num_classes=0)
        stored = safetensors.torch.load_file(pretrained_file(self.weights, "model.safetensors"))
        network.load_state_dict({key: stored[key] for key in network.state_dict()})
        fold_batch_norms(network.eval())
        return network.to(memory_format=torch.channels_last)

    def _look(self, pictures: Tensor) -> Tensor:
        # These weights were trained from -1 to 1; torchvision converts to that inside its own model.
        features: Tensor = self._network(
            F.interpolate(2 * pictures - 1, 299, mode="bilinear", antialias=True)
        )
        return features
