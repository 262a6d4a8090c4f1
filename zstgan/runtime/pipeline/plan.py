"""Decides which files to write, before any is written.

Each result carries a stamp of all that went into it: the photo's bytes, the weights, the styles and the
settings. It is inside the file, so the two appear together, and a rerun tells finished work from stale.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from zstgan.errors import ZstganError
from zstgan.files import checksum, fingerprint
from zstgan.model.folder import ModelFolder
from zstgan.pictures import read_header
from zstgan.runtime.pipeline.drawings import Drawing
from zstgan.runtime.translator import Settings


class Output(NamedTuple):
    source: Path
    drawing: Drawing
    path: Path


@dataclass(frozen=True)
class Plan:
    finished: list[Output]
    pending: list[Output]
    """Those of one source follow one another."""


class Stamper:
    def __init__(self, model: ModelFolder, drawings: Iterable[Drawing], settings: Settings) -> None:
        manifest = model.manifest
        common = manifest.files["weights"].sha256, settings.size or manifest.architecture.size
        self._recipes = {
            drawing: fingerprint(
                *common,
                float(settings.strength),
                drawing.layout,
                drawing.longest_side,
                [style.vector.tobytes() for style in drawing.styles],
            )
            for drawing in drawings
        }

    def stamp(self, source_checksum: str, drawing: Drawing) -> str:
        return fingerprint(source_checksum, self._recipes[drawing])


def make_plan(
    paths: Mapping[Path, Path],
    drawings: Sequence[Drawing],
    out: Path,
    stamper: Stamper,
    *,
    examples: Iterable[Path],
    overwrite: bool,
) -> Plan:
    """`paths` holds each source's name within a drawing's folder. No source or example is ever replaced."""
    inputs = {_identity(path) for path in (*paths, *examples)}
    plan, in_the_way = Plan([], []), []
    for source, name in paths.items():
        source_checksum = ""
        for drawing in drawings:
            output = Output(
                source, drawing, out / drawing.folder / name.with_stem(name.stem + drawing.ending)
            )
            if (identity := _identity(output.path)) is not None:
                if identity in inputs:
                    raise ZstganError(
                        f"A result would replace the input {output.path}. Choose another --out."
                    )
                with suppress(OSError):  # It is reported when the source is read.
                    source_checksum = source_checksum or checksum(source)
                header = read_header(output.path)
                if header and header.stamp == stamper.stamp(source_checksum, drawing):
                    plan.finished.append(output)
                    continue
                if source_checksum:
                    in_the_way.append(output.path)
            plan.pending.append(output)
    if in_the_way and not overwrite:
        more = f" So do {len(in_the_way) - 1:,} more." if len(in_the_way) > 1 else ""
        raise ZstganError(
            f"{in_the_way[0]} exists, and comes from another photo, target, model or setting.{more}\n"
            "Choose another --out, or add --overwrite."
        )
    return plan


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all names of one file, links included. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
