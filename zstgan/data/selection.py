"""Selects the classes, images and descriptions that a run uses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, get_args
from zlib import crc32

from zstgan.config import Recipe
from zstgan.data.cache import digest
from zstgan.data.catalogue import Catalogue, Item, skipped_lines
from zstgan.data.screening import screen
from zstgan.data.split import Partition, partition
from zstgan.errors import ZstganError
from zstgan.model.manifest import DescriptionKind, Manifest
from zstgan.names import some_of
from zstgan.reporting import SILENT, Reporter

KINDS: tuple[DescriptionKind, ...] = get_args(DescriptionKind)

_LEAST_HELD_OUT = 3
"""Images of each class, when fine-tuning. The parent and the result are compared on them."""


@dataclass(frozen=True)
class Selection:
    catalogue: Catalogue
    partition: Partition
    kind: DescriptionKind | None
    images_digest: str
    """A hash of the training images' names, classes and content."""
    kept_kind: DescriptionKind | None = None
    """The parent's kind of description, which the result keeps if the run learns from none."""

    def described_by(self, wanted: str | None, preferred: DescriptionKind | None = None) -> "Selection":
        return replace(self, kind=_choose_kind(self.catalogue, self.partition.training, wanted, preferred))

    def summary(self) -> str:
        return "\n".join([self.outline(), *skipped_lines(self.catalogue)])

    def outline(self) -> str:
        catalogue, split = self.catalogue, self.partition.split
        described = "with no descriptions, so text is unavailable"
        if self.kind:
            described = f"described by {self.kind}"
        elif self.kept_kind:
            described = f"with no {self.kept_kind} to learn from, so the model takes them as its parent does"
        lines = [
            f"{catalogue.name}: {len(self.partition.training):,} images of {len(split.seen)} classes "
            f"({len(split.held_out):,} more held out), {described}.",
            f"Unseen classes ({self.partition.origin}): {', '.join(split.unseen) or 'none'}.",
        ]
        if self.kind is not None:
            bare = [
                name
                for name in split.unseen
                if not is_described(catalogue, catalogue.by_class[name], self.kind)
            ]
            if bare:
                lines.append(f"With no {self.kind} for {some_of(bare)}, the stored style comes from images.")
        return "\n".join(lines)

    def identity(self) -> dict[str, Any]:
        """Differs when training would see other data, and not when the folder has only moved."""
        return {"pictures": self.images_digest, "descriptions": self._descriptions_digest}

    @cached_property
    def _descriptions_digest(self) -> str | None:
        catalogue, training = self.catalogue, self.partition.training
        if self.kind == "captions":
            return digest(item.captions for item in training)
        if self.kind == "attributes" and (table := catalogue.attributes) is not None:
            return digest([table.names, *(table.rows[name].tobytes() for name in self.partition.split.seen)])
        if self.kind == "embeddings" and (given := catalogue.embeddings) is not None:
            return digest(crc32(given.embeddings(item.name).tobytes()) for item in training)
        return None


def select(
    catalogue: Catalogue,
    recipe: Recipe,
    seed: int,
    unseen: Sequence[str] | None,
    descriptions: str | None,
    *,
    parent: Manifest | None = None,
    fine_tunes: bool = False,
    reporter: Reporter = SILENT,
) -> Selection:
    """`parent` is the model that the run starts from. A run that `fine_tunes` stays in its style space."""
    catalogue, contents = screen(catalogue, reporter)
    inherited = () if parent is None else parent.trained_classes
    parts = partition(
        catalogue,
        held_out_share=recipe.held_out_share,
        seed=seed,
        unseen=unseen,
        inherited=inherited,
        least_held_out=_LEAST_HELD_OUT if fine_tunes else 0,
    )
    if fine_tunes and len({item.class_name for item in parts.held_out}) < 2:
        raise ZstganError(
            "Fine-tuning is measured on held-out images, so it needs two seen classes of four or more.\n"
            "With fewer, `steps=0` adds the classes with no training."
        )
    if recipe.architecture.domain_codes:
        compared, descriptions = parts.split.unseen, "none"
        parts = partition(catalogue, held_out_share=recipe.held_out_share, seed=seed, unseen=())
        split = parts.split.model_copy(update={"compared": compared})
        parts = replace(parts, split=split, origin="domain codes train on every class")
    earlier = None if parent is None else parent.descriptions
    if earlier is not None and earlier.names and catalogue.attributes is not None:
        with suppress(ZstganError):  # With other attributes than the parent's, E_a starts afresh.
            catalogue = replace(catalogue, attributes=catalogue.attributes.in_order(earlier.names))
    images = digest(
        (item.name, catalogue.published_names.get(item.class_name, item.class_name), contents[item.name])
        for item in parts.training
    )
    kind = earlier.kind if earlier else None
    plain = Selection(catalogue, parts, None, images, kind if fine_tunes else None)
    chosen = plain.described_by(descriptions, kind)
    if plain.kept_kind == "captions" and chosen.kind not in (None, "captions") and descriptions is None:
        reporter.say(f'To learn from the {chosen.kind} and give up text, add `descriptions="{chosen.kind}"`.')
        return plain
    return chosen


def is_described(catalogue: Catalogue, items: Sequence[Item], kind: DescriptionKind) -> bool:
    """Whether `items`, all of one class, have a description of this kind."""
    if kind == "captions":
        return any(item.captions for item in items)
    if kind == "attributes":
        return catalogue.attributes is not None and items[0].class_name in catalogue.attributes.rows
    return catalogue.embeddings is not None


def _choose_kind(
    catalogue: Catalogue, training: Sequence[Item], wanted: str | None, preferred: DescriptionKind | None
) -> DescriptionKind | None:
    """Unless one is wanted, the first kind that describes every seen class."""
    if wanted == "none":
        return None
    classes = replace(catalogue, items=tuple(training)).by_class
    lacking: dict[DescriptionKind, list[str]] = {}
    for kind in sorted(KINDS, key=lambda kind: kind != preferred):
        bare = [name for name, items in classes.items() if not is_described(catalogue, items, kind)]
        if catalogue.faults.get(kind):
            lacking[kind] = []  # What could not be read may well describe them all.
        elif len(bare) < len(classes) or (kind == "attributes" and catalogue.attributes is not None):
            lacking[kind] = bare
    if wanted is not None and wanted not in lacking:
        raise ZstganError(f"{catalogue.name} has no {wanted}. Choose from: {', '.join([*lacking, 'none'])}.")
    candidates = [kind for kind in lacking if wanted in (None, kind)]
    if not candidates:
        return None
    kind = min(candidates, key=lambda kind: bool(lacking[kind]))
    if faults := catalogue.faults.get(kind):
        more = f" `zstgan-cli info --data` lists {len(faults) - 1:,} more." if len(faults) > 1 else ""
        raise ZstganError(f"{faults[0]}{more}\nTo train without {kind}, set descriptions to none.")
    if lacking[kind]:
        raise ZstganError(
            f"There are no {kind} for the training images of {some_of(lacking[kind])}. "
            "Add some, or set descriptions to none."
        )
    return kind
