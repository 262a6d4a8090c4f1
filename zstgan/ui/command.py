"""The command that gives the page's result, and the names of the files in it."""

import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from zstgan.io.files import fingerprint
from zstgan.io.formats import FORMATS, result_suffix
from zstgan.model.style import Style
from zstgan.ui.choices import Choices

_MOST_NAME_LETTERS = 28


@dataclass(frozen=True)
class Command:
    line: str
    files: dict[str, str]
    """The names of the downloads: `result`, `style`, and `mask` if the brush was used."""
    needs: list[str]
    """The downloads that the line reads."""

    @classmethod
    def of(
        cls, choices: Choices, style: Style, model_options: Sequence[str], name_of: Callable[[str], str]
    ) -> Self:
        """`name_of` gives the file name of an upload."""
        photo, where, target = name_of(choices.photo), choices.where, choices.target
        files, needs = _file_names(choices, style, Path(photo)), []
        words = ["zstgan-cli", "translate", f"./{photo}" if photo.startswith("-") else photo, *model_options]

        value = name_of(target.value) if target.kind == "like" else target.value
        # Phones and clipboards call every image the same, and one folder cannot hold two of a name.
        if choices.second or (target.kind == "like" and value == photo):
            words += ["--style", files["style"]]
            needs.append("style")
        else:
            words += [f"--{target.kind}", value]

        if where.strokes:
            words += ["--mask", files["mask"]]
            needs.append("mask")
        else:
            words += [word for box in where.boxes for word in ("--box", ",".join(map(str, box)))]
        if where.whole:
            words.append("--whole")
        if choices.strength != 1:
            words += ["--strength", str(choices.strength)]
        if choices.keep is not None:
            words += ["--keep", str(choices.keep)]
        return cls(shlex.join([*words, "--out", files["result"]]), files, needs)


def _file_names(choices: Choices, style: Style, photo: Path) -> dict[str, str]:
    """Other choices give other names. Else a browser adds "(1)", and the line reads the old file."""
    stem, label, vector = _slug(photo.stem), _slug(style.label), style.vector.tobytes()
    kind = FORMATS[result_suffix(photo.suffix).lower()]
    suffix = "jpg" if kind == "JPEG" else kind.lower()
    names = {
        "result": f"{stem}-{label}-{_tag(vector, choices.photo, choices.where, choices.settings)}.{suffix}",
        "style": f"{label}-{_tag(vector)}.json",
    }
    if choices.where.strokes:
        names["mask"] = f"{stem}-{_tag(choices.photo, choices.where)}.mask.png"
    return names


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text)[:_MOST_NAME_LETTERS].strip("-") or "image"


def _tag(*parts: object) -> str:
    return fingerprint(*parts)[:4]
