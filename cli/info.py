"""`zstgan-cli info`."""

import platform
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import BadParameter, Option

from zstgan.cli import options
from zstgan.cli.terminal import Terminal
from zstgan.config import Recipe
from zstgan.errors import ZstganError
from zstgan.extras import missing_extra
from zstgan.io.files import cache_folder
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_names, open_model
from zstgan.model.vocabulary import part_names
from zstgan.names import some_of
from zstgan.native import core

if TYPE_CHECKING:
    from zstgan.data.selection import Selection

_TARGET_OPTIONS = {"captions": ", --text", "attributes": ", --attributes"}


def info(
    model: Annotated[str | None, Option(help="A model folder or a built-in name.")] = None,
    data: Annotated[Path | None, Option(help="A data set, to see what train would make of it.")] = None,
    split: options.Split = None,
    unseen: options.Unseen = None,
    descriptions: options.Descriptions = None,
    seed: int = 0,
) -> None:
    """Describe a model, or a data set and what a model finds in it. With neither, say what is installed."""
    if data is None and (split or unseen or descriptions):
        raise BadParameter("--split, --unseen and --descriptions go with --data.")
    with Terminal() as terminal:
        if data is not None:
            from zstgan.data.layouts import read_catalogue
            from zstgan.data.selection import select
            from zstgan.training.tuning.kind import report_subjects

            catalogue = read_catalogue(data, split)
            # The classes come first, because they help to make sense of a missing description.
            selection = select(catalogue, Recipe(), seed, unseen, "none", reporter=terminal)
            terminal.say(_describe_data(selection) + "\n")
            report_subjects(selection.catalogue, model, terminal)
            terminal.say(selection.described_by(descriptions).outline())
        elif model is not None:
            terminal.say(_aligned(_describe_model(open_model(model))))
        else:
            terminal.say(_aligned(_describe_install()))


def _describe_data(selection: "Selection") -> str:
    catalogue, unseen = selection.catalogue, set(selection.partition.split.unseen)
    table = catalogue.attributes
    facts = {
        "Data": str(catalogue.root),
        "Layout": catalogue.layout,
        "Images": f"{len(catalogue.items):,} in {len(catalogue.by_class):,} classes",
    }
    if example := next((item for item in catalogue.items if item.captions), None):
        facts["Captions"] = f'such as "{example.captions[0]}" for {example.name}'
    if table is not None:
        facts["Attributes"] = f"{len(table.names)}: {some_of(table.names)}"
    if catalogue.embeddings is not None:
        choices, size = catalogue.embeddings.embeddings(catalogue.items[0].name).shape
        facts["Embeddings"] = f"{choices} for each image, of {size:,} values"

    lines = [
        *map(str, catalogue.skipped),
        _aligned(facts),
        "",
        "Images  Captioned  Attributes  Split   Class",
    ]
    for name, items in catalogue.by_class.items():
        captioned = sum(bool(item.captions) for item in items)
        has_row = "yes" if table is not None and name in table.rows else "no"
        side = "unseen" if name in unseen else "seen"
        lines.append(f"{len(items):8,}  {captioned:9,}  {has_row:10}  {side:6}  {name}")
    return "\n".join(lines)


def _describe_model(model: ModelFolder) -> dict[str, str]:
    manifest = model.manifest
    architecture, described = manifest.architecture, manifest.descriptions
    split, made = manifest.split, manifest.provenance
    size = sum(model.file(role).stat().st_size for role in manifest.files)
    family = architecture.family.name.lower().replace("_", "-")
    facts = {
        "Model": str(model.path),
        "Networks": f"{family}, {architecture.size} px, width {architecture.width}, "
        f"styles of {architecture.style_size} values",
        "Redraws": f"the subjects that it finds, with --keep {architecture.keep:g} by default"
        if architecture.finds_subjects
        else "whole frames",
        "Parts": ", ".join(part_names(model)),
        "Trained": f"on {made.data}, {made.steps:,} steps in {made.minutes:g} minutes on {made.device}, "
        f"seed {made.seed}, zstgan {made.version}",
        "Targets": "--like, --class, --style" + _TARGET_OPTIONS.get(described.kind if described else "", ""),
        "Attributes": ", ".join(described.names if described else ()),
        "Exports": "; ".join(export.summary for export in manifest.exports.values()) or "none",
        "Files": f"{len(manifest.files)}, {size / 1e6:.1f} MB, checksums correct",
        f"Unseen ({len(split.unseen)})": ", ".join(split.unseen) or "none",
        f"Seen ({len(split.seen)})": ", ".join(split.seen),
        f"Inherited ({len(made.inherited_classes)})": ", ".join(made.inherited_classes),
    }
    return {label: text for label, text in facts.items() if text}


def _describe_install() -> dict[str, str]:
    try:
        default = str(open_model().path)
    except ZstganError as error:
        default = f"none ({error})"
    return {
        "zstgan": version("zstgan"),
        "Python": f"{platform.python_version()} on {platform.machine()}",
        "torch": _version_of("torch"),
        "ONNX Runtime": _version_of("onnxruntime", "onnxruntime-gpu"),
        "TensorRT": _version_of("tensorrt", "tensorrt-rtx"),
        **_describe_kernels(),
        "Built-in models": ", ".join(builtin_names()) or "none",
        "Default model": default,
        "Cache": str(cache_folder()),
    }


def _describe_kernels() -> dict[str, str]:
    if advice := missing_extra("train", "Training", only="torch"):
        return {"CPU kernels": core.instruction_set(), "Extras": advice}
    from zstgan import ops

    return ops.describe_kernels()


def _version_of(*packages: str) -> str:
    for package in packages:
        try:
            return version(package) + ("" if package == packages[0] else f" ({package})")
        except PackageNotFoundError:
            continue
    return "not installed"


def _aligned(facts: Mapping[str, str]) -> str:
    width = max(map(len, facts))
    return "\n".join(f"{label:{width}}  {text}" for label, text in facts.items())
