"""Writes a run's networks out as a model folder."""

import hashlib
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from zstgan.data.descriptions import Described
from zstgan.data.selection import Selection
from zstgan.data.squares import read_square
from zstgan.model.folder import ModelFolder, publish, store_file
from zstgan.model.manifest import Manifest, Provenance
from zstgan.nets.weightless import weightless_graphs
from zstgan.nets.weights import serialise
from zstgan.training.inputs.examples import to_tensor
from zstgan.training.networks import AnyNetworks
from zstgan.training.statistics import thinned

_PICTURES_PER_CLASS = 12
_MOST_CENTRES = 256


class ModelWriter:
    def __init__(
        self, folder: Path, nets: AnyNetworks, selection: Selection, described: Described | None
    ) -> None:
        self._folder, self._nets, self._selection, self._described = folder, nets, selection, described
        self._styles_by_space: dict[str, bytes] = {}
        self._measured: tuple[Tensor, Tensor] | None = None

    def know_seen_classes(self, statistics: Tensor, labels: Tensor) -> None:
        """Their stored styles then come from their training pictures, which say more than descriptions do."""
        self._measured = statistics, labels

    def write(self, provenance: Provenance) -> ModelFolder:
        nets = self._nets
        space = hashlib.sha256(serialise(nets.style_encoders())).hexdigest()[:16]
        manifest = Manifest(
            architecture=nets.architecture,
            plan=nets.plan,
            descriptions=None if self._described is None else self._described.record,
            split=self._selection.partition.split,
            provenance=provenance,
            style_space=space,
        )
        if space not in self._styles_by_space:  # The space stands still all through stage 2.
            styles = torch.stack([self.class_style(name) for name in manifest.classes])
            self._styles_by_space = {space: safetensors.torch.save({"styles": styles.cpu()})}
        files = {
            "weights": store_file(self._folder, "weights.safetensors", serialise(nets.released())),
            "styles": store_file(self._folder, "styles.safetensors", self._styles_by_space[space]),
        }
        finder = {} if nets.finder is None else {"finder": nets.finder}
        for name, graph in weightless_graphs({**finder, "visual_encoder": nets.visual_encoder}).items():
            files[f"weightless/{name}"] = store_file(self._folder, f"{name}.onnx", graph)
        return publish(self._folder, manifest, files)

    @torch.no_grad()
    def class_style(self, name: str) -> Tensor:
        """The first that it has of: a domain code, measured training pictures, descriptions, pictures."""
        nets = self._nets
        device = nets.classifier.weight.device
        seen = self._selection.partition.split.seen
        if nets.architecture.domain_codes:
            return torch.eye(len(seen), device=device)[seen.index(name)]
        styles: Tensor
        if self._measured and name in seen:
            statistics, labels = self._measured
            styles = _most_alike(
                nets.visual_encoder.style_of(thinned(statistics[labels == seen.index(name)]))
            )
        elif (
            self._described is not None
            and nets.attribute_encoder is not None
            and name in self._described.by_class
        ):
            vectors = torch.tensor(self._described.by_class[name], device=device)
            styles = nets.attribute_encoder(
                vectors, vectors.new_zeros(len(vectors), nets.architecture.noise_size)
            )
        else:
            items = self._selection.catalogue.by_class[name][:_PICTURES_PER_CLASS]
            pixels = np.stack([read_square(item, nets.architecture.size) for item in items])
            styles = nets.styles_of(to_tensor(pixels, device))
        return torch.mean(styles, dim=0)


def _most_alike(styles: Tensor) -> Tensor:
    """The closest quarter. A class that comes in several colours would average to mud."""
    nearest = torch.cdist(styles[:_MOST_CENTRES], styles).topk(-(-len(styles) // 4), largest=False)
    return styles[nearest.indices[nearest.values.sum(dim=1).argmin()]]
