"""Adds classes to a model by storing their styles. Nothing is trained."""

import os
import time
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import safetensors.numpy

from zstgan.data.catalogue import Catalogue, skipped_lines
from zstgan.data.descriptions import spread
from zstgan.data.layouts import read_catalogue
from zstgan.data.split import same_classes
from zstgan.errors import NoSubject, ZstganError
from zstgan.model.folder import ModelFolder, copy_files, publish, store_file
from zstgan.model.locate import RUNS_FOLDER, ModelName, open_model
from zstgan.model.manifest import Provenance, Split
from zstgan.names import some_of
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.backends.backend import Floats
from zstgan.training.outputs.claim import CHECKPOINT_FILE, claim
from zstgan.training.stored_classes import joined, typical_style, what_is_kept
from zstgan.training.tuning.kind import on_cpu, readable, why_another_kind

_IMAGES_PER_CLASS = 20


def add_classes(
    data: str | os.PathLike[str] | None,
    out: str | os.PathLike[str] | None = None,
    *,
    init: ModelName,
    split: str | None = None,
    reporter: Reporter = SILENT,
) -> ModelFolder:
    """Writes to `out` the model `init`, with a stored style for each class of `data` as well."""
    started = time.monotonic()
    if data is None or init is None:
        raise ZstganError("`steps=0` adds the classes of `data` to the model `init`, so give both.")
    parent, catalogue = open_model(init), read_catalogue(Path(data), split, one_will_do=True)
    if parent.manifest.architecture.domain_codes:
        raise ZstganError("Domain codes belong to one set of classes, so StarGAN cannot take more.")
    folder = RUNS_FOLDER / catalogue.name if out is None else Path(out)
    if (folder / CHECKPOINT_FILE).exists():
        raise ZstganError(f"{folder} holds a training run. Add the classes into another `out`.")
    with claim(folder, catalogue.name, parent):
        reporter.say(f"Model {folder} (from {parent.name}), backend native, device cpu")
        new, manifest = _styles_of_classes(parent, catalogue, reporter), parent.manifest
        added = replace(catalogue, items=tuple(item for item in catalogue.items if item.class_name in new))
        trained = same_classes(manifest.trained_classes, added)
        own = Split(
            seen=tuple(name for name in new if name in trained),
            unseen=tuple(name for name in new if name not in trained),
            held_out=(),
        )
        provenance = Provenance(
            data=catalogue.name,
            version=version("zstgan"),
            seed=manifest.provenance.seed,
            inherited_classes=manifest.trained_classes,
            steps=0,
            minutes=round((time.monotonic() - started) / 60, 1),
            device="cpu",
        )
        child = manifest.model_copy(update={"split": joined(own, added, manifest), "provenance": provenance})
        styles = parent.class_styles | new
        table = safetensors.numpy.save({"styles": np.stack([styles[name] for name in child.classes])})
        files = copy_files(parent, folder, manifest.files.keys() - {"styles"})
        model = publish(folder, child, files | {"styles": store_file(folder, "styles.safetensors", table)})
    reporter.say(f"Added {some_of(new, 10)}. {what_is_kept(parent, added)}")
    return model


def _styles_of_classes(parent: ModelFolder, catalogue: Catalogue, reporter: Reporter) -> dict[str, Floats]:
    translator = on_cpu(parent)
    if reason := why_another_kind(translator, catalogue):
        raise ZstganError(
            f"{reason}, so it cannot draw these classes.\n"
            "Another kind of subject needs training: give `minutes=30` in place of `steps=0`."
        )
    for line in skipped_lines(catalogue):
        reporter.say(line)
    size, styles = parent.manifest.architecture.size, {}
    for done, (name, items) in enumerate(catalogue.by_class.items(), 1):
        found, empty = [], []
        for item, photo in readable(spread(items, _IMAGES_PER_CLASS), size, reporter):
            try:
                found.append(translator.styles.own(np.asarray(photo), name=item.name))
            except NoSubject:
                empty.append(item.name)
        if empty:
            reporter.say(f"Passed over, since no subject was found: {some_of(empty)}.")
        if found:
            styles[name] = (
                typical_style(np.stack(found)) if translator.finds_subjects else np.mean(found, axis=0)
            )
        else:
            reporter.say(f"Left out the class '{name}': none of its images gave a style.")
        reporter.progress("Measuring classes", done / len(catalogue.by_class))
    if not styles:
        raise ZstganError(f"No image in {catalogue.root} gave a style, so there is no class to add.")
    return styles
