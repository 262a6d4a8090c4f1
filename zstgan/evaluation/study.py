"""E_v's styles and the descriptions of a data set, sorted for zero-shot classification."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from zstgan.data.cache import cached_array
from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import all_captions, spread
from zstgan.data.selection import is_described
from zstgan.data.split import same_classes
from zstgan.evaluation.figures import Unmeasured
from zstgan.evaluation.pairs import held_out_names
from zstgan.evaluation.parts import BY_EXAMPLE
from zstgan.evaluation.redrawing import Redrawing
from zstgan.model.folder import ModelFolder
from zstgan.model.manifest import Descriptions
from zstgan.names import some_of
from zstgan.reporting import Reporter
from zstgan.runtime.backends.backend import Floats
from zstgan.runtime.translator import Translator

_MOST_IMAGES_PER_CLASS = 100
_MOST_DESCRIPTIONS_PER_CLASS = 100


class Labelled(NamedTuple):
    styles: Floats
    labels: NDArray[np.int64]
    names: Sequence[str] = ()
    """The images' names. Generated styles have none."""

    def among(self, labels: NDArray[np.int64]) -> "Labelled":
        kept = np.isin(self.labels, labels)
        return Labelled(self.styles[kept], self.labels[kept], list(compress(self.names, kept)))

    def tensors(self) -> tuple[Tensor, Tensor]:
        return torch.from_numpy(self.styles), torch.from_numpy(self.labels)


@dataclass(frozen=True)
class Study:
    classes: tuple[str, ...]
    """A label is an index into these. The seen ones come first."""
    seen_count: int
    descriptions: Floats
    """The mean description of each class."""
    training: Labelled
    held_out: Labelled
    unseen: Labelled

    @property
    def seen_labels(self) -> NDArray[np.int64]:
        return np.arange(self.seen_count)

    @property
    def unseen_labels(self) -> NDArray[np.int64]:
        return np.arange(self.seen_count, len(self.classes))

    def with_styles(self, change: Callable[[Floats], Floats]) -> "Study":
        parts = (self.training, self.held_out, self.unseen)
        training, held_out, unseen = (part._replace(styles=change(part.styles)) for part in parts)
        return replace(self, training=training, held_out=held_out, unseen=unseen)

    @cached_property
    def signatures(self) -> Floats:
        """The descriptions less the seen classes' mean, at unit length."""
        offsets = self.descriptions - self.descriptions[: self.seen_count].mean(axis=0)
        return np.asarray(offsets / (np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-12))


def make_study(
    redrawing: Redrawing, catalogue: Catalogue, unseen: Sequence[str], reporter: Reporter
) -> Study | Unmeasured:
    translator, manifest = redrawing.translator, redrawing.translator.model.manifest
    if manifest.descriptions is None:
        return Unmeasured(reason="The model was trained without descriptions.")
    held_out, kind = held_out_names(manifest, catalogue), manifest.descriptions.kind
    seen = list(same_classes(manifest.split.seen, catalogue))
    training = {name: [x for x in catalogue.by_class[name] if x.name not in held_out] for name in seen}
    tested = {name: catalogue.by_class[name] for name in unseen}
    classes = {name: items for name, items in (training | tested).items() if items}
    if len(classes) - len(tested) < 2:
        return Unmeasured(reason=f"{catalogue.name} lacks the classes that the model trained on.")
    if bare := [name for name, items in classes.items() if not is_described(catalogue, items, kind)]:
        return Unmeasured(reason=f"There are no {kind} for {some_of(bare)}.")
    label_of = {name: label for label, name in enumerate(classes)}
    styles_of_items = cached_styles(redrawing.styles[BY_EXAMPLE], translator.model)

    def labelled(task: str, groups: Sequence[Sequence[Item]]) -> Labelled:
        items, styles = list[Item](), [np.empty((0, manifest.architecture.style_size), np.float32)]
        for done, group in enumerate(groups, 1):
            if chosen := spread(group, _MOST_IMAGES_PER_CLASS):
                items += chosen
                styles.append(styles_of_items(chosen))
            reporter.progress(f"Styles of {task} images", done / len(groups))
        labels = np.array([label_of[item.class_name] for item in items], np.int64)
        return Labelled(np.concatenate(styles), labels, [item.name for item in items])

    seen = [name for name in classes if name not in tested]
    return Study(
        classes=tuple(classes),
        seen_count=len(seen),
        descriptions=_describe(translator, manifest.descriptions, catalogue, classes, reporter),
        training=labelled("training", [training[name] for name in seen]),
        held_out=labelled(
            "held-out", [[x for x in catalogue.by_class[n] if x.name in held_out] for n in seen]
        ),
        unseen=labelled("unseen", list(tested.values())),
    )


def cached_styles(
    style_of: Callable[[Item], Floats], model: ModelFolder
) -> Callable[[Sequence[Item]], Floats]:
    """Caches by the segmenter's and E_v's weights alone, so models that differ in E_a or G share it."""
    networks, architecture = ("finder", "visual_encoder"), model.manifest.architecture
    reader = [
        (architecture.size, architecture.backbone, architecture.unit_styles),
        sorted(file.sha256 for role, file in model.manifest.files.items() if role.endswith(networks)),
        sorted(hashlib.sha256(values.tobytes()).digest() for values in model.weights(*networks).values()),
    ]

    def compute(items: Sequence[Item]) -> Floats:
        return np.stack([style_of(item) for item in items])

    return lambda items: cached_array(
        "studies", [*reader, *(x.images.stamp(x.name) for x in items)], lambda: compute(items)
    )


def _describe(
    translator: Translator,
    record: Descriptions,
    catalogue: Catalogue,
    classes: dict[str, list[Item]],
    reporter: Reporter,
) -> Floats:
    if record.kind == "attributes" and catalogue.attributes is not None:
        rows = catalogue.attributes.in_order(record.names).rows
        return np.stack([rows[name] for name in classes])
    if record.kind == "embeddings" and (given := catalogue.embeddings) is not None:
        chosen = (spread(items, _MOST_DESCRIPTIONS_PER_CLASS) for items in classes.values())
        return np.stack([np.mean([given.embeddings(x.name) for x in items], axis=(0, 1)) for items in chosen])

    def encoder(captions: Sequence[str]) -> Floats:
        return np.stack([translator.core.describe(caption) for caption in captions])

    manifest, found = translator.model.manifest, []
    weights = [manifest.architecture.sentence_encoder, record.word_size and manifest.files["weights"]]
    for items in classes.values():
        captions = spread(all_captions(items), _MOST_DESCRIPTIONS_PER_CLASS)
        found.append(cached_array("studies", [weights, record, captions], partial(encoder, captions)).mean(0))
        reporter.progress("Encoding captions", len(found) / len(classes))
    return np.stack(found)
