"""`zstgan-cli style`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

from zstgan.cli import options, photos
from zstgan.cli.terminal import Terminal, command_line
from zstgan.errors import ZstganError
from zstgan.model.style import Style


def _content(style: Style) -> tuple[object, ...]:
    return style.space, style.keep, *style.vector


def style(
    out: Annotated[Path, Option(help="The file to write, such as poppy.json.")],
    like: options.Like = None,
    text: options.Text = None,
    attributes: options.Attributes = None,
    class_name: options.Class = None,
    saved: options.StyleFile = None,
    whole: options.Whole = False,
    keep: Annotated[float | None, Option(min=0, max=1, help="The style's default for --keep.")] = None,
    model: options.Model = None,
    overwrite: options.Overwrite = False,
    backend: options.Backend = "auto",
    device: options.Device = "auto",
    seed: options.Seed = None,
) -> None:
    """Save a target as a small file, for --style and for the C++ library."""
    target = photos.single_target(photos.typed_targets(like, text, attributes, class_name, saved))
    if target is None:
        raise BadParameter(f"give one of {photos.TARGET_OPTIONS}.")
    earlier = None
    if out.exists():
        try:
            earlier = Style.load(out)
        except ZstganError as error:
            raise ZstganError(f"{out} exists, and is not a style. Choose another --out.") from error

    with Terminal() as terminal:
        translator = photos.load_translator(model, backend, device, terminal, [target])
        made = translator.style(**target, seed=seed, whole=whole)
        made = made if keep is None else replace(made, keep=keep)
        if earlier and not overwrite and _content(earlier) != _content(made):
            raise ZstganError(
                f"{out} holds another style, '{earlier.label}'. Choose another --out, or add --overwrite."
            )
        made.save(out)
        terminal.say(f"The style is in {out}. Next:")
        terminal.say(command_line("translate", "IMAGE", "--model", translator.model.name, "--style", out))
