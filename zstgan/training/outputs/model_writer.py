"""Writes a run's networks out as a model folder."""

import hashlib
from collections.abc import Mapping
from importlib.metadata import version

import numpy as np
import safetensors.numpy
import torch
from torch import Tensor, nn

from zstgan.data.crops import read_crop
from zstgan.data.descriptions import Described
from zstgan.model.folder import MANIFEST_FILE, ModelFolder, copy_files, publish, store_file
from zstgan.model.manifest import CUSTOM_GRAPH_ROLE, Descriptions, Manifest, Provenance
from zstgan.model.vocabulary import FILE_NAME, ROLE, Vocabulary
from zstgan.nets.redrawing import Redrawer
from zstgan.nets.weightless import weightless_graphs
from zstgan.nets.weights import serialise
from zstgan.runtime.backends.backend import Floats
from zstgan.training.custom_generator import trace_custom_generator
from zstgan.training.inputs.examples import to_tensor
from zstgan.training.job import Job
from zstgan.training.networks import STYLE_ENCODERS, STYLE_SPACE, AnyNetworks
from zstgan.training.outputs.vocabulary import learn_vocabulary
from zstgan.training.statistics import thinned
from zstgan.training.stored_classes import joined, typical_style

_IMAGES_PER_CLASS = 12


class ModelWriter:
    def __init__(
        self, job: Job, nets: AnyNetworks, descriptions: Descriptions | None, described: Described | None
    ) -> None:
        self._job, self._folder, self._selection = job, job.folder, job.selection
        self._nets, self._descriptions, self._described = nets, descriptions, described
        self._styles_by_encoders: dict[str, bytes] = {}
        self._vocabulary: Vocabulary | None = None
        self._measured: tuple[Tensor, Tensor] | None = None
        if nets.architecture.generator is not None:  # One that does not trace should fail before it trains.
            trace_custom_generator(nets.ema_redrawer(), nets.plan, nets.architecture)

    def know_seen_classes(self, statistics: Tensor, labels: Tensor) -> None:
        """Makes the seen classes' stored styles come from their training images, not from descriptions."""
        self._measured = statistics, labels

    def write(self, redrawer: Redrawer, steps: int, seconds: float) -> ModelFolder:
        job, nets, parent = self._job, self._nets, self._job.parent
        catalogue, partition = self._selection.catalogue, self._selection.partition
        encoders, split = _name_of(nets.present(STYLE_ENCODERS)), partition.split
        if parent is not None and job.fine_tunes:
            split = joined(split, catalogue, parent.manifest, (item.name for item in partition.training))
        manifest = Manifest(
            architecture=nets.architecture,
            plan=nets.plan,
            descriptions=self._descriptions,
            split=split,
            provenance=Provenance(
                data=catalogue.name,
                version=version("zstgan"),
                seed=job.seed,
                inherited_classes=job.init.manifest.trained_classes if job.init else (),
                steps=steps,
                minutes=round(seconds / 60, 1),
                device=job.ranks.device.type,
            ),
            style_space=parent.manifest.style_space if parent else self._style_space(encoders),
        )
        if encoders not in self._styles_by_encoders:  # The encoders are frozen in stage 2.
            own = {name: self.class_style(name).cpu().numpy() for name in catalogue.by_class}
            styles = parent.class_styles | own if parent else own
            table = np.stack([styles[name] for name in manifest.classes])
            self._styles_by_encoders = {encoders: safetensors.numpy.save({"styles": table})}
            self._vocabulary = self._learn_vocabulary(styles)
        weights = serialise(
            dict(redrawer.named_children()) | nets.present(STYLE_ENCODERS), in_half=job.recipe.stores_fp16
        )
        files = {
            "weights": store_file(self._folder, "weights.safetensors", weights),
            "styles": store_file(self._folder, "styles.safetensors", self._styles_by_encoders[encoders]),
        }
        if parent is not None and parent.manifest.descriptions == self._descriptions:
            text = [role for role in parent.manifest.files if role.startswith("text/")]
            files |= copy_files(parent, self._folder, text)
        if self._vocabulary is not None:
            files[ROLE] = store_file(self._folder, FILE_NAME, self._vocabulary.model_dump_json().encode())
        if nets.architecture.generator is not None:
            graph = trace_custom_generator(redrawer, nets.plan, nets.architecture)
            files[CUSTOM_GRAPH_ROLE] = store_file(self._folder, "redraw.onnx", graph)
        for name, graph in weightless_graphs(nets.present(STYLE_SPACE), nets.architecture).items():
            files[f"weightless/{name}"] = store_file(self._folder, f"{name}.onnx", graph)
        return publish(self._folder, manifest, files)

    def _learn_vocabulary(self, class_styles: Mapping[str, Floats]) -> Vocabulary | None:
        selection, parent = self._selection, self._job.parent
        if parent is not None and parent.manifest.descriptions == self._descriptions:
            return Vocabulary.of(parent)  # Its E_a is frozen, and learns no new word.
        if selection.kind != "captions":
            return None
        training, architecture = selection.partition.training, self._nets.architecture
        return learn_vocabulary(training, architecture, class_styles)

    def _style_space(self, encoders: str) -> str:
        """An older run named its space after all the `encoders`, and its style files must stay valid."""
        is_published = (self._folder / MANIFEST_FILE).exists()
        if is_published and ModelFolder.open(self._folder).manifest.style_space == encoders:
            return encoders
        return _name_of(self._nets.present(STYLE_SPACE))

    @torch.no_grad()
    def class_style(self, name: str) -> Tensor:
        """A class's stored style: its domain code, or else from cached features, descriptions or images."""
        nets = self._nets
        device = nets.classifier.weight.device
        seen = self._selection.partition.split.seen
        if (parent := self._job.parent) and not self._job.fine_tunes and name in parent.class_styles:
            return torch.tensor(parent.class_styles[name], device=device)
        if nets.architecture.domain_codes:
            return torch.eye(len(seen), device=device)[seen.index(name)]
        styles: Tensor
        if self._measured and name in seen:
            statistics, labels = self._measured
            styles = nets.visual_encoder.style_of(thinned(statistics[labels == seen.index(name)]))
            return torch.from_numpy(typical_style(styles.cpu().numpy())).to(device)
        if (
            self._job.parent is None  # Its E_a has never met these classes.
            and self._described is not None
            and nets.attribute_encoder is not None
            and name in self._described.by_class
        ):
            vectors = torch.tensor(self._described.by_class[name], device=device)
            styles = nets.attribute_encoder(
                vectors, vectors.new_zeros(len(vectors), nets.architecture.noise_size)
            )
        else:
            items = self._selection.catalogue.by_class[name][:_IMAGES_PER_CLASS]
            pixels = np.stack([read_crop(item, nets.architecture.size) for item in items])
            styles = nets.styles_of(to_tensor(pixels, device))
        return torch.mean(styles, dim=0)


def _name_of(networks: Mapping[str, nn.Module]) -> str:
    return hashlib.sha256(serialise(networks)).hexdigest()[:16]
