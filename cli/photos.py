"""What `translate`, `interpolate` and `style` share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from typer import BadParameter, Exit

from zstgan.cli.terminal import Terminal, complain
from zstgan.errors import ZstganError
from zstgan.io.animations import is_animation
from zstgan.io.images import SUFFIXES
from zstgan.io.video import CONTAINERS, is_clip
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import open_model
from zstgan.runtime.backends.choice import open_backend
from zstgan.runtime.model_choice import choose_translator, files_in, some_images
from zstgan.runtime.pipeline import Outcome
from zstgan.runtime.settings import Box, Point, Settings, as_boxes, as_points
from zstgan.runtime.sources import Sources, folder_sources, listed_sources
from zstgan.runtime.targets import Target
from zstgan.runtime.translator import Translator

TARGET_OPTIONS = "--like, --text, --attributes, --class and --style"


def typed_targets(
    like: list[Path] | None,
    text: list[str] | None,
    attributes: list[Path] | None,
    class_name: list[str] | None,
    style: list[Path] | None,
) -> dict[str, list[Target]]:
    """The targets on the command line, keyed by their option's parameter name."""
    return {
        "like": [Target(like=[path]) for path in like or []],
        "text": [Target(text=sentence) for sentence in text or []],
        "attributes": [Target(attributes=path) for path in attributes or []],
        "class_name": [Target(name=name) for name in class_name or []],
        "style": [Target(file=path) for path in style or []],
    }


def single_target(typed: dict[str, list[Target]]) -> Target | None:
    """Several --like make one target, as does a --class with a --text that changes it."""
    examples = [path for target in typed["like"] for path in target["like"]]
    worded = typed["class_name"] + typed["text"]
    if len(typed["class_name"]) == len(typed["text"]) == 1:
        worded = [worded[0] | worded[1]]
    targets = worded + typed["attributes"] + typed["style"] + ([Target(like=examples)] if examples else [])
    if len(targets) > 1:
        raise BadParameter(
            f"give one of {TARGET_OPTIONS}, or --class with --text. Only --like may be repeated."
        )
    return targets[0] if targets else None


def check_sources(images: list[Path], batch: Path | None) -> None:
    if bool(images) == (batch is not None):
        raise BadParameter("give either an image or --batch DIR.")


def typed_settings(
    boxes: list[str] | None,
    mask: Path | None,
    whole: bool,
    points: list[str] | None,
    parts: list[str] | None,
    **others: Any,
) -> Settings:
    """`others` are the fields of `Settings` that need no parsing."""
    if bool(boxes) + (mask is not None) + whole > 1:
        raise BadParameter("give only one of --box, --mask and --whole.")
    return Settings(
        boxes=tuple(map(_typed_box, boxes or [])),
        mask=mask,
        whole=whole,
        points=_typed_points(points),
        parts=tuple(parts or ()),
        **others,
    )


def _typed_points(points: list[str] | None) -> tuple[Point, ...]:
    try:
        return as_points(
            [[float(number) for number in typed.split(",")] for typed in points] if points else None
        )
    except (ValueError, ZstganError) as error:
        raise BadParameter("--at is X,Y: a point, in pixels from the top left corner.") from error


def _typed_box(typed: str) -> Box:
    try:
        return as_boxes([float(number) for number in typed.split(",")])[0]
    except (ValueError, ZstganError) as error:
        raise BadParameter(
            f"--box is X,Y,W,H: the top left corner, then the width and height, in pixels. Not '{typed}'."
        ) from error


class Destination(NamedTuple):
    folder: Path
    suffix: str | None
    name: Path | None = None
    """The file name of the single result, if --out names a file."""

    def sources(
        self,
        images: list[Path],
        batch: Path | None,
        mask: Path | None,
        terminal: Terminal,
        *,
        clips: bool = True,
    ) -> Sources:
        """With `clips`, the clips in `batch` are sources too."""
        if batch is not None:
            return folder_sources(batch, self.folder, terminal, masks=mask, clips=clips)
        sources = listed_sources(images)
        return dict.fromkeys(sources, self.name) if self.name else sources


def destination(
    out: Path, file_format: str | None, formats: Sequence[str], images: Sequence[Path], *, single: bool
) -> Destination:
    """--out is a folder, unless it is named like an image or a clip and the run makes a `single` result.

    `formats` are those that a photo's result can have.
    """
    if images:
        of_clips = [suffix[1:] for suffix in CONTAINERS]
        if all(map(is_animation, images)):
            formats = [*formats, "gif"]
        formats = list(
            dict.fromkeys(name for path in images for name in (of_clips if is_clip(path) else formats))
        )
        if file_format and file_format not in formats:
            raise BadParameter(f"for {images[0]}, --format is {' or '.join(formats)}.")
    ending = out.suffix.lower()
    if out.is_dir() or ending not in (*SUFFIXES, ".gif", *CONTAINERS):
        return Destination(out, file_format and f".{file_format}")
    if not single:
        raise BadParameter("for several results --out is a folder, and --format chooses the kind of file.")
    endings = [f".{name}" for name in ([file_format] if file_format else formats)]
    if ending not in endings:
        raise BadParameter(f"--out must be a folder, or end in {' or '.join(endings)}.")
    return Destination(out.parent, out.suffix, Path(out.name))


def load_translator(
    model: str | None,
    backend: str,
    device: str,
    terminal: Terminal,
    targets: Sequence[Target] = (),
    sources: Sequence[Path] = (),
) -> Translator:
    """With no `model`, the `targets` and the photos, clips or folders in `sources` choose one."""

    def load(folder: ModelFolder) -> Translator:
        return Translator(folder, open_backend(folder, backend, device))

    if model is None:
        examples = [path for target in targets for path in target.get("like", ())]
        translator = choose_translator(load, targets, some_images(files_in([*sources, *examples])))
    else:
        translator = load(open_model(model))
    running = translator.backend
    terminal.say(f"Model {translator.model.path}, backend {running.name}, device {running.device}")
    return translator


def conclude(outcome: Outcome, out: Path, terminal: Terminal) -> None:
    for problem in outcome.failed.values():
        complain(problem)
    results = outcome.written + outcome.kept
    if outcome.record:
        terminal.say(f"Each result's source, target, box and score are in {outcome.record}")
    if len(outcome.masks) == 1:
        terminal.say(f"The mask is {outcome.masks[0]}")
    elif outcome.masks:
        terminal.say(f"Beside the results are {len(outcome.masks):,} masks, such as {outcome.masks[0]}")
    if results:
        counts = {"written": outcome.written, "there already": outcome.kept, "failed": outcome.failed}
        summary = ", ".join(f"{len(files):,} {what}" for what, files in counts.items() if files)
        place = f"result is {results[0]}" if len(results) == 1 else f"results are in {out}"
        terminal.say(f"{summary}. The {place}")
    if outcome.failed:
        raise Exit(1)
