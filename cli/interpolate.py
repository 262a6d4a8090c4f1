"""`zstgan-cli interpolate`."""

from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from typer import Argument, BadParameter, Context, Option
from typer.core import TyperCommand

from zstgan.cli import options, photos
from zstgan.cli.terminal import Terminal
from zstgan.runtime import pipeline
from zstgan.runtime.pipeline.specs import FRAME_SIZE
from zstgan.runtime.settings import BATCH_SIZE
from zstgan.runtime.targets import target_files

Format = Literal["png", "gif", "webp", options.ClipFormat]

_ORDER = "zstgan.order"


class OrderedCommand(TyperCommand):
    """Notes the order in which options were typed, which their values do not show."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, order = self.make_parser(ctx).parse_args(args=list(args))
        ctx.meta[_ORDER] = [parameter.name for parameter in order]
        return super().parse_args(ctx, args)


def interpolate(
    context: Context,
    image: Annotated[Path | None, Argument(help="The image or clip to redraw.")] = None,
    batch: options.Batch = None,
    like: options.Like = None,
    text: options.Text = None,
    attributes: options.Attributes = None,
    class_name: options.Class = None,
    style: options.StyleFile = None,
    frames: Annotated[
        int | None, Option(min=2, max=240, help="Of a photo: in all, the targets included.")
    ] = None,
    frame_size: Annotated[
        int, Option(min=32, max=1024, help="A longer photo is shrunk to this side.")
    ] = FRAME_SIZE,
    box: options.Box = None,
    mask: options.Mask = None,
    whole: options.Whole = False,
    at: options.At = None,
    part: options.Part = None,
    keep: options.Keep = None,
    save_masks: options.SaveMasks = False,
    strength: options.Strength = 1.0,
    model: options.Model = None,
    out: Annotated[Path, Option(help="A .png, .gif, .webp or video file, or a folder.")] = Path(
        "interpolated"
    ),
    file_format: Annotated[
        Format | None,
        Option(
            "--format", case_sensitive=False, help="In a folder. By default png, a strip, or a clip's own."
        ),
    ] = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    size: options.Size = None,
    batch_size: options.BatchSize = BATCH_SIZE,
    seed: options.Seed = None,
) -> None:
    """Move through two or more targets, in the order given, as a strip, an animation or over a clip."""
    typed = photos.typed_targets(like, text, attributes, class_name, style)
    targets = [typed[name].pop(0) for name in context.meta[_ORDER] if name in typed]
    if len(targets) < 2:
        raise BadParameter(f"give two or more targets, in any mix of {photos.TARGET_OPTIONS}.")
    if frames is not None and frames < len(targets):
        raise BadParameter(f"--frames must be at least the number of targets, {len(targets)}.")
    images = [image] if image else []
    photos.check_sources(images, batch)
    place = photos.destination(out, file_format, get_args(Format), images, single=batch is None)
    suffix = place.suffix or ".png"
    settings = photos.typed_settings(
        box, mask, whole, at, part, size=size, strength=strength, batch_size=batch_size, keep=keep
    )

    with Terminal() as terminal:
        translator = photos.load_translator(
            model, backend, device, terminal, targets, [batch] if batch else images
        )
        translator.check(settings, saves_masks=save_masks)
        sources = place.sources(images, batch, mask, terminal)
        spec = pipeline.interpolation(
            translator,
            [translator.style(**target, seed=seed, whole=whole) for target in targets],
            "strip" if suffix.lower() == ".png" else "animation",
            frames=frames,
            frame_size=frame_size,
        )
        outcome = pipeline.translate_files(
            translator,
            sources,
            [spec],
            place.folder,
            settings=settings,
            suffix=suffix,
            examples=[path for target in targets for path in target_files(target)],
            save_masks=save_masks,
            overwrite=overwrite,
            reporter=terminal,
        )
        photos.conclude(outcome, out, terminal)
