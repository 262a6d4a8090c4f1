"""Translates files into files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from zstgan.errors import ZstganError
from zstgan.model.style import Style
from zstgan.pictures import find_pictures, read_picture, write_picture
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.translator import Translator
from zstgan.sheets import sheet

_SHEET_CLASSES = 23
_SHEET_COLUMNS = 6
_SHEET_TILE = (192, 192)


@dataclass(frozen=True)
class Task:
    source: Path
    output: Path


def plan_tasks(pictures: Sequence[Path], folder: Path | None, out: Path) -> list[Task]:
    """An output for each of `pictures`, or for each picture in `folder`, whose tree is mirrored."""
    if folder is None:
        sources = {path: Path(path.name) for path in pictures}
    elif not folder.is_dir():
        raise ZstganError(f"There is no folder {folder}.")
    elif folder.resolve().is_relative_to(out.resolve()):
        raise ZstganError(f"The output folder {out} holds the pictures themselves. Choose another --out.")
    else:
        found = [path for path in find_pictures(folder) if not path.resolve().is_relative_to(out.resolve())]
        sources = {path: path.relative_to(folder) for path in found}
    if not sources:
        raise ZstganError(f"There are no pictures in {folder}.")

    uses = Counter(name.with_suffix("") for name in sources.values())
    tasks = [
        Task(path, out / (name.with_suffix(".png") if uses[name.with_suffix("")] == 1 else f"{name}.png"))
        for path, name in sources.items()
    ]
    taken = {path.resolve() for path in sources}
    for task in tasks:
        if task.output.resolve() in taken:
            raise ZstganError(
                f"{task.output} would replace an input or another result. Choose another --out."
            )
        taken.add(task.output.resolve())
    return tasks


def run_tasks(
    translator: Translator,
    tasks: Sequence[Task],
    style: Style | None,
    *,
    size: int | None,
    reporter: Reporter = SILENT,
) -> list[Task]:
    """Returns the tasks that failed. With no style, each output is a sheet of the model's stored classes."""
    failed = []
    for done, task in enumerate(tasks, 1):
        try:
            photo = read_picture(task.source)
            result = (
                translator.translate(photo, style, size=size)[0] if style else _sheet(translator, photo, size)
            )
            write_picture(result, task.output)
        except ZstganError as error:
            reporter.say(f"Skipped {task.source}. {error}")
            failed.append(task)
        reporter.progress("Translating", done / len(tasks), detail=f"{done:,} of {len(tasks):,}")
    return failed


def _sheet(translator: Translator, photo: Image.Image, size: int | None) -> Image.Image:
    names = translator.classes[:_SHEET_CLASSES]
    tile = ImageOps.contain(photo, _SHEET_TILE)
    [results] = translator.translate_each(tile, [translator.style(name=name) for name in names], size=size)
    return sheet([tile, *results], _SHEET_COLUMNS, ["source", *names])
