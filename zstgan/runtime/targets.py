"""Many targets at once, and several looks for each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TypedDict

from zstgan.errors import ZstganError
from zstgan.io.formats import why_unread
from zstgan.io.images import SUFFIXES, unread_images_note
from zstgan.io.tables import (
    CLASS_COLUMNS,
    HEADER_WITHIN_ROWS,
    find_column,
    find_separator,
    read_attribute_table,
    read_lines,
    read_records,
    read_rows,
)
from zstgan.model.manifest import Manifest
from zstgan.names import Names
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.sources import find_photos
from zstgan.runtime.styles import Attributes, example_images

_TEXT_COLUMNS = ("text", "caption", "description", "sentence", "prompt")


class Target(TypedDict, total=False):
    """One of the arguments of `Translator.style`, or `name` with `text`."""

    like: Sequence[Path]
    text: str
    attributes: Attributes
    name: str
    file: Path


def read_targets(path: Path, manifest: Manifest, reporter: Reporter = SILENT) -> dict[str, Target]:
    """The targets in a folder of examples, a table, JSON Lines or a list, by name."""
    if not path.exists():
        raise ZstganError(f"There is no file or folder {path}.")
    if (path.suffix.lower() in SUFFIXES or why_unread(path.suffix)) and path.is_file():
        raise ZstganError(f"{path} is an image. Give it with `like`.")
    if path.is_dir():
        found = _folder_targets(path, reporter)
    elif path.suffix.lower() in (".csv", ".tsv"):
        found = _table_targets(path, manifest)
    elif any(line.startswith(("{", "[{", '["')) or line == "[" for line in read_lines(path)):
        found = _json_targets(path, manifest)
    else:
        found = _listed_targets(path, manifest)
    targets: dict[str, Target] = {}
    for name, target in found:
        if targets.setdefault(name, target) is not target and targets[name] != target:
            raise ZstganError(f"{path} has two targets called '{name}'. Give each its own name.")
    if not targets:
        raise ZstganError(f"There are no targets in {path}.")
    return targets


def _folder_targets(folder: Path, reporter: Reporter) -> Iterator[tuple[str, Target]]:
    """Each subfolder, image and saved style is one."""
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    saved = [path for path in entries if path.suffix.lower() == ".json"]
    yield from ((path.stem, Target(file=path)) for path in saved)
    if len(saved) == len(entries):
        return
    examples = defaultdict(list)
    for image in find_photos(folder, reporter=reporter):
        top, *below = image.relative_to(folder).parts
        examples[top if below else image.stem].append(image)
    for path in entries:
        if path.is_dir() and not any(path.iterdir()):
            raise ZstganError(f"The target {path} has no images. Add some, or remove the folder.")
        if path.is_dir() and path.name not in examples and (note := unread_images_note(path)):
            raise ZstganError(f"The target {path.name} has no images that can be read. {note}")
    yield from ((name, Target(like=images)) for name, images in examples.items())


def _listed_targets(path: Path, manifest: Manifest) -> Iterator[tuple[str, Target]]:
    """Each line is a class of the model, or else a sentence."""
    classes = Names(manifest.classes)
    takes_text = manifest.descriptions is not None and manifest.descriptions.kind == "captions"
    for line in read_lines(path):
        name = classes.find(line)
        yield name or line, Target(text=line) if takes_text and not name else Target(name=name or line)


def _table_targets(path: Path, manifest: Manifest) -> Iterator[tuple[str, Target]]:
    """Each row is a name with attributes, a name with a sentence, or a class of the model."""
    if manifest.descriptions is not None and manifest.descriptions.kind == "attributes":
        table = read_attribute_table(path, manifest.descriptions.names)
        yield from ((name, Target(attributes=row)) for name, row in table.rows.items())
        return
    rows = read_rows(path, find_separator(path, (*CLASS_COLUMNS, *_TEXT_COLUMNS)))
    for _, header in islice(rows, HEADER_WITHIN_ROWS):
        columns = find_column(header, CLASS_COLUMNS), find_column(header, _TEXT_COLUMNS)
        if columns != (None, None):
            break
    else:
        raise ZstganError(f"{path} needs a header such as 'name,text', then a row for each target.")
    for number, cells in rows:
        if len(cells) > len(header):
            raise ZstganError(
                f"{path}, row {number}: more cells than the header. Put the sentence in quotes."
            )
        name, text = (cells[at] if at is not None and at < len(cells) else "" for at in columns)
        yield _worded_target(name, text)


def _json_targets(path: Path, manifest: Manifest) -> Iterator[tuple[str, Target]]:
    """Each line is an object that holds what a table's row would."""
    attributes = Names(manifest.descriptions.names or ()) if manifest.descriptions else Names(())
    for number, record in read_records(path):
        place = f"{path}, line {number}"
        values = {key: value for key, value in record.items() if attributes.find(key)}
        others = {key: value for key, value in record.items() if key not in values and value is not None}
        name, text = (
            "" if (at := find_column(others, columns)) is None else list(others.values())[at]
            for columns in (CLASS_COLUMNS, _TEXT_COLUMNS)
        )
        if not isinstance(name, str | int) or not isinstance(text, str):
            raise ZstganError(f"{place}: a name and a sentence must each be one string.")
        name, text = str(name).strip(), text.strip()
        if not all(isinstance(value, int | float) for value in values.values()):
            raise ZstganError(f"{place}: each attribute must be a number, true or false.")
        if values:
            yield name or f"{path.stem} {number}", Target(attributes=values)
        elif name or text:
            yield _worded_target(name, text)
        else:
            raise ZstganError(f'{place} needs an object such as {{"name": "pale", "text": "white petals"}}.')


def _worded_target(name: str, text: str) -> tuple[str, Target]:
    return name or text, Target(text=text) if text else Target(name=name)


def target_files(target: Target) -> list[Path]:
    """The images that `target` reads."""
    images = example_images(target["like"]) if "like" in target else []
    return [image for image in images if isinstance(image, Path)]
