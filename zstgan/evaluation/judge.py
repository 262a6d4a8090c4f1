"""Says which class a picture shows. Its network is no part of any training loss."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel
from transformers.utils.logging import disable_progress_bar

from zstgan.config import Pretrained
from zstgan.hub import pretrained_file
from zstgan.pictures import Pixels

DINOV2 = Pretrained(source="facebook/dinov2-small", revision="ed25f3a31f01632728cabb09d1542f84ab7b0056")

_SIDE = 126
_BATCH_SIZE = 16
_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
_DEVIATION = torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1)


class Judge:
    """A class-balanced logistic regression on unit-length DINOv2 features, fitted on real pictures."""

    def __init__(self, pixels: Pixels, classes: Sequence[str]) -> None:
        disable_progress_bar()  # type: ignore[no-untyped-call]
        pretrained_file(DINOV2, "config.json")
        self._network = AutoModel.from_pretrained(pretrained_file(DINOV2, "model.safetensors").parent).eval()
        self._regression = LogisticRegression(C=100, class_weight="balanced", max_iter=1000)
        self._regression.fit(self._features(pixels), classes)

    def ranks(self, pixels: Pixels, classes: Sequence[str]) -> NDArray[np.int64]:
        """Where each picture's class comes among the judge's guesses, counted from 1."""
        chances = self._regression.predict_proba(self._features(pixels))
        wanted = chances[np.arange(len(chances)), np.searchsorted(self._regression.classes_, classes)]
        return np.asarray((chances >= wanted[:, None]).sum(axis=1))

    @torch.inference_mode()
    def _features(self, pixels: Pixels) -> NDArray[np.float32]:
        features = []
        for start in range(0, len(pixels), _BATCH_SIZE):
            batch = torch.tensor(pixels[start : start + _BATCH_SIZE]).permute(0, 3, 1, 2) / 255
            batch = F.interpolate(batch, _SIDE, mode="bicubic", antialias=True)
            features.append(self._network((batch - _MEAN) / _DEVIATION).pooler_output)
        return F.normalize(torch.cat(features)).numpy()
