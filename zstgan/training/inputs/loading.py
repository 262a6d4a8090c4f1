"""Loads the images and descriptions of the selected part of a data set."""

from collections.abc import Callable

import torch
from PIL import Image

from zstgan.config import Recipe
from zstgan.data.crops import cached_crops
from zstgan.data.descriptions import (
    Described,
    describe_by_attributes,
    describe_by_captions,
    describe_by_embeddings,
    describe_by_words,
)
from zstgan.data.selection import Selection
from zstgan.reporting import Reporter
from zstgan.training.inputs.examples import Examples


def load_examples(
    selection: Selection,
    recipe: Recipe,
    device: torch.device,
    out_of_time: Callable[[], bool],
    reporter: Reporter,
) -> tuple[Examples, Described | None]:
    catalogue, training = selection.catalogue, selection.partition.training
    pixels = cached_crops(training, recipe.architecture.size, reporter)
    described = None
    if selection.kind == "captions" and recipe.architecture.reads_words:
        described = describe_by_words(
            catalogue, training, recipe.architecture, per_image=recipe.captions_per_picture
        )
    elif selection.kind == "captions":
        described = describe_by_captions(
            catalogue,
            training,
            recipe.architecture.sentence_encoder,
            per_image=recipe.captions_per_picture,
            out_of_time=out_of_time,
            reporter=reporter,
        )
    elif selection.kind == "attributes" and catalogue.attributes is not None:
        described = describe_by_attributes(catalogue.attributes, training)
    elif selection.kind == "embeddings" and catalogue.embeddings is not None:
        described = describe_by_embeddings(catalogue, catalogue.embeddings, training)
    label_of = {name: label for label, name in enumerate(selection.partition.split.seen)}
    labels = torch.tensor([label_of[item.class_name] for item in training])
    vectors = None if described is None else torch.from_numpy(described.vectors).to(device)

    def read_photo(index: int, size: int) -> Image.Image:
        return training[index].images.read(training[index].name, size)

    return Examples(pixels, labels, vectors, device, read_photo), described
