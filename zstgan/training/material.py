"""Turns a data folder into what a run learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from zstgan.config import Recipe
from zstgan.data.catalogue import Catalogue
from zstgan.data.descriptions import Described, choose_kind, describe_by_attributes, describe_by_captions
from zstgan.data.split import Partition, partition
from zstgan.data.squares import cached_squares
from zstgan.files import fingerprint
from zstgan.model.manifest import DescriptionKind
from zstgan.reporting import Reporter
from zstgan.training.examples import Examples


@dataclass(frozen=True)
class Selection:
    """The part of a data set that a run uses. Making one reads no picture."""

    catalogue: Catalogue
    partition: Partition
    kind: DescriptionKind | None

    def summary(self) -> str:
        split = self.partition.split
        described = (
            f"described by {self.kind}" if self.kind else "with no descriptions, so text is unavailable"
        )
        return (
            f"{self.catalogue.name}: {len(self.partition.training):,} pictures of {len(split.seen)} classes "
            f"({len(split.held_out):,} more held out), {described}.\n"
            f"Unseen classes: {', '.join(split.unseen) or 'none'}."
        )

    def identity(self) -> dict[str, Any]:
        pictures = [(item.name, item.class_name) for item in self.partition.training]
        return {"pictures": fingerprint(pictures), "descriptions": self.kind}


def select(
    catalogue: Catalogue, recipe: Recipe, seed: int, unseen: Sequence[str] | None, descriptions: str | None
) -> Selection:
    parts = partition(catalogue, held_out_share=recipe.held_out_share, seed=seed, unseen=unseen)
    return Selection(catalogue, parts, choose_kind(catalogue, parts.training, descriptions))


def load_material(
    selection: Selection,
    recipe: Recipe,
    device: torch.device,
    out_of_time: Callable[[], bool],
    reporter: Reporter,
) -> tuple[Examples, Described | None]:
    catalogue, training = selection.catalogue, selection.partition.training
    pixels = cached_squares(training, recipe.architecture.size, reporter)
    described = None
    if selection.kind == "captions":
        described = describe_by_captions(
            catalogue,
            training,
            recipe.architecture.sentence_encoder,
            per_picture=recipe.captions_per_picture,
            out_of_time=out_of_time,
            reporter=reporter,
        )
    elif selection.kind == "attributes" and catalogue.attributes is not None:
        described = describe_by_attributes(catalogue.attributes, training)
    label_of = {name: label for label, name in enumerate(selection.partition.split.seen)}
    labels = torch.tensor([label_of[item.class_name] for item in training])
    vectors = None if described is None else torch.from_numpy(described.vectors).to(device)
    return Examples(pixels, labels, vectors, device), described
