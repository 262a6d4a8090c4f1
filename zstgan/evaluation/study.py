"""E_v's styles and the descriptions of a data set, sorted for zero-shot classification."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import all_captions, spread
from zstgan.data.selection import is_described
from zstgan.data.squares import read_square
from zstgan.evaluation.figures import Unmeasured
from zstgan.evaluation.pairs import held_out_names
from zstgan.io.pictures import Pixels
from zstgan.model.manifest import Descriptions, Manifest
from zstgan.names import some_of
from zstgan.reporting import Reporter
from zstgan.runtime.backends.protocols import Floats
from zstgan.text import SentenceEncoder

_MOST_PICTURES_PER_CLASS = 100
_MOST_DESCRIPTIONS_PER_CLASS = 100
_BATCH_SIZE = 16


class Labelled(NamedTuple):
    styles: Floats
    labels: NDArray[np.int64]

    def among(self, labels: NDArray[np.int64]) -> "Labelled":
        kept = np.isin(self.labels, labels)
        return Labelled(self.styles[kept], self.labels[kept])


@dataclass(frozen=True)
class Study:
    classes: tuple[str, ...]
    """Labels count these, the seen ones first."""
    seen_count: int
    descriptions: Floats
    """Each class's mean one."""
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
        training, held_out, unseen = (Labelled(change(styles), labels) for styles, labels in parts)
        return replace(self, training=training, held_out=held_out, unseen=unseen)

    @cached_property
    def signatures(self) -> Floats:
        """The descriptions less the seen classes' mean, at unit length."""
        offsets = self.descriptions - self.descriptions[: self.seen_count].mean(axis=0)
        return np.asarray(offsets / (np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-12))


def make_study(
    manifest: Manifest,
    styles_of: Callable[[Pixels], Floats],
    catalogue: Catalogue,
    unseen: Sequence[str],
    reporter: Reporter,
) -> Study | Unmeasured:
    if manifest.descriptions is None:
        return Unmeasured(reason="The model was trained without descriptions.")
    held_out, kind = held_out_names(manifest, catalogue), manifest.descriptions.kind
    seen = [name for name in manifest.split.seen if name in catalogue.by_class]
    training = {name: [x for x in catalogue.by_class[name] if x.name not in held_out] for name in seen}
    tested = {name: catalogue.by_class[name] for name in unseen}
    classes = {name: items for name, items in (training | tested).items() if items}
    if len(classes) - len(tested) < 2:
        return Unmeasured(reason=f"{catalogue.name} lacks the classes that the model trained on.")
    if bare := [name for name, items in classes.items() if not is_described(catalogue, items, kind)]:
        return Unmeasured(reason=f"There are no {kind} for {some_of(bare)}.")
    label_of = {name: label for label, name in enumerate(classes)}

    def labelled(task: str, groups: Sequence[Sequence[Item]]) -> Labelled:
        items = [item for group in groups for item in spread(group, _MOST_PICTURES_PER_CLASS)]
        styles = np.empty((len(items), manifest.architecture.style_size), np.float32)
        for start in range(0, len(items), _BATCH_SIZE):
            batch = [read_square(x, manifest.architecture.size) for x in items[start : start + _BATCH_SIZE]]
            styles[start : start + len(batch)] = styles_of(np.stack(batch))
            reporter.progress(f"Styles of {task} pictures", (start + len(batch)) / len(items))
        return Labelled(styles, np.array([label_of[item.class_name] for item in items], np.int64))

    seen = [name for name in classes if name not in tested]
    return Study(
        classes=tuple(classes),
        seen_count=len(seen),
        descriptions=_describe(manifest, manifest.descriptions, catalogue, classes, reporter),
        training=labelled("training", [training[name] for name in seen]),
        held_out=labelled(
            "held-out", [[x for x in catalogue.by_class[n] if x.name in held_out] for n in seen]
        ),
        unseen=labelled("unseen", list(tested.values())),
    )


def _describe(
    manifest: Manifest,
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
    encoder, found = SentenceEncoder.load(manifest.architecture.sentence_encoder), []
    for items in classes.values():
        found.append(encoder(spread(all_captions(items), _MOST_DESCRIPTIONS_PER_CLASS)).mean(axis=0))
        reporter.progress("Encoding captions", len(found) / len(classes))
    return np.stack(found)
