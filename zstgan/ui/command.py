"""The commands that give the page's result, and the names of the files in them."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from zstgan.io.files import fingerprint
from zstgan.io.formats import FORMATS
from zstgan.model.style import Style
from zstgan.runtime.pipeline.naming import output_names
from zstgan.runtime.settings import Settings
from zstgan.ui.choices import Choices

_MOST_NAME_LETTERS = 28


@dataclass(frozen=True)
class Commands:
    lines: list[str]
    """A command for each run. Each reads the result of the one before."""
    results: list[str]
    inputs: dict[str, str]
    """The names of the other files that they read, by kind: `like`, `style` or `mask`."""

    @classmethod
    def of(
        cls,
        choices: Choices,
        runs: Sequence[Settings],
        style: Style,
        options: Sequence[str],
        path_of: Callable[[str], Path],
    ) -> Self:
        """`path_of` gives the file of an upload."""
        photo, target, inputs = path_of(choices.photo), choices.target, {}
        stem, tag = _slug(photo.stem), _tag(style.vector.tobytes(), choices)
        value = path_of(target.value).name if target.kind == "like" else target.value
        # Phones and clipboards call every image the same, and one folder cannot hold two of a name.
        is_unfit_example = target.kind == "like" and (value == photo.name or choices.marks.whole)
        if choices.second or is_unfit_example:
            inputs["style"] = style_name(style)
            common = ["--style", inputs["style"]]
        else:
            inputs |= {"like": value} if target.kind == "like" else {}
            common = ["--text" if target.kind == "colour" else f"--{target.kind}", value]
        common += [word for part in choices.parts for word in ("--part", part)]
        common += ["--strength", str(choices.strength)] if choices.strength != 1 else []
        common += ["--keep", str(choices.keep)] if choices.keep is not None else []

        suffix = output_names([photo], None)[0].suffix.lower()
        suffix = ".jpg" if FORMATS.get(suffix) == "JPEG" else suffix
        between = f"{stem}-{tag}-unbrushed{'.png' if suffix == '.jpg' else suffix}"
        results = [*[between] * (len(runs) - 1), f"{stem}-{_slug(style.label)}-{tag}{suffix}"]
        lines = []
        for settings, source, result in zip(runs, [photo.name, between], results, strict=False):
            words = [f"./{source}" if source.startswith("-") else source, "--model", choices.model, *options]
            words += [*common, "--whole"] if settings.whole else common
            if settings.mask is not None:
                inputs["mask"] = f"{stem}-{_tag(choices.model, choices.photo, choices.marks)}.mask.png"
                words += ["--mask", inputs["mask"]]
            for option, places in (("--box", settings.boxes), ("--at", settings.points)):
                words += [word for place in places for word in (option, ",".join(f"{n:g}" for n in place))]
            lines.append(shlex.join(["zstgan-cli", "translate", *words, "--out", result]))
        return cls(lines, results, inputs)


def style_name(style: Style) -> str:
    return f"{_slug(style.label)}-{_tag(style.vector.tobytes(), style.keep)}.json"


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text)[:_MOST_NAME_LETTERS].strip("-") or "image"


def _tag(*parts: object) -> str:
    """Other choices give other names. Else a browser adds "(1)", and a command reads the old file."""
    return fingerprint(*parts)[:4]
