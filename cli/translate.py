"""`zstgan-cli translate`."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from typer import Argument, BadParameter, Option

from zstgan.cli import options, photos
from zstgan.cli.terminal import Terminal
from zstgan.names import some_of
from zstgan.runtime import pipeline
from zstgan.runtime.pipeline.ranks import joined_ranks
from zstgan.runtime.settings import BATCH_SIZE
from zstgan.runtime.targets import Target, read_targets, target_files

Format = Literal["jpg", "jpeg", "png", "webp", "avif", "tif", "tiff"]


def translate(
    images: Annotated[list[Path] | None, Argument(help="Images or clips to translate.")] = None,
    batch: options.Batch = None,
    like: options.Like = None,
    text: options.Text = None,
    attributes: options.Attributes = None,
    class_name: options.Class = None,
    style: options.StyleFile = None,
    targets: Annotated[
        Path | None, Option(help="Many targets: a folder of examples, a list or a table.")
    ] = None,
    samples: Annotated[int, Option(min=1, max=10_000, help="Different results for each target.")] = 1,
    box: options.Box = None,
    mask: options.Mask = None,
    whole: options.Whole = False,
    at: options.At = None,
    part: options.Part = None,
    keep: options.Keep = None,
    save_masks: options.SaveMasks = False,
    strength: options.Strength = 1.0,
    model: options.Model = None,
    out: Annotated[Path, Option(help="A folder, or a file for a single result.")] = Path("translated"),
    file_format: Annotated[
        Literal[Format, options.ClipFormat] | None,
        Option("--format", case_sensitive=False, help="By default, each photo's or clip's own."),
    ] = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    size: options.Size = None,
    batch_size: options.BatchSize = BATCH_SIZE,
    seed: options.Seed = None,
) -> None:
    """Redraw images or clips as a target. With no target, an image gets a sheet of the model's classes."""
    target = photos.single_target(photos.typed_targets(like, text, attributes, class_name, style))
    if target and targets:
        raise BadParameter(f"give --targets or one of {photos.TARGET_OPTIONS}, not both.")
    if samples > 1 and not (target or targets):
        raise BadParameter("--samples needs a target.")
    images = images or []
    photos.check_sources(images, batch)
    single = len(images) == samples == 1 and not targets
    place = photos.destination(out, file_format, get_args(Format), images, single=single)
    settings = photos.typed_settings(
        box, mask, whole, at, part, size=size, strength=strength, batch_size=batch_size, keep=keep
    )

    with joined_ranks() as ranks, Terminal(quiet=ranks.rank > 0) as terminal:
        saved = [Target(file=path) for path in sorted(targets.glob("[!.]*.json"))] if targets else []
        translator = photos.load_translator(
            model,
            backend,
            ranks.device(device),
            terminal,
            [target] if target else saved,
            [batch] if batch else images,
        )
        translator.check(settings, saves_masks=save_masks)
        sources = place.sources(images, batch, mask, terminal, clips=bool(target or targets))
        if targets:
            named = read_targets(targets, translator.model.manifest, terminal)
            # A mistyped class would otherwise pass for a sentence unnoticed.
            if sentences := [name for name, each in named.items() if each.get("text") == name]:
                terminal.say(f"Read as sentences, not as classes of the model: {some_of(sentences)}")
            specs = pipeline.many_targets(
                translator, named, samples=samples, seed=seed, whole=whole, reporter=terminal
            )
            examples = [path for each in named.values() for path in target_files(each)]
        elif target:
            specs = pipeline.one_target(translator, target, samples=samples, seed=seed, whole=whole)
            examples = target_files(target)
        else:
            specs, examples = [pipeline.class_sheet(translator)], []
            shown = f"{len(specs[0].styles)} of the model's {len(translator.classes)} classes"
            terminal.say(f"With no target, each image gets a sheet of {shown}, unseen ones first.")
        outcome = pipeline.translate_files(
            translator,
            sources,
            specs,
            place.folder,
            settings=settings,
            suffix=place.suffix or (None if target or targets else ".png"),
            examples=examples,
            save_masks=save_masks,
            overwrite=overwrite,
            reporter=terminal,
            ranks=ranks,
        )
        if ranks.rank == 0:
            photos.conclude(outcome, out, terminal)
