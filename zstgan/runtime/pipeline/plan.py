"""Decides which files to write, before any is written.

Each result carries a stamp of all that went into it: the bytes of the photo and its mask, the weights, the
styles and the settings. It is inside the file, so the two appear together, and a rerun tells finished work
from stale.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from zstgan.errors import ZstganError
from zstgan.io.files import checksum, fingerprint
from zstgan.runtime.pipeline.specs import OutputSpec
from zstgan.runtime.settings import Settings
from zstgan.runtime.sources import read_stamp
from zstgan.runtime.translator import Translator


class Output(NamedTuple):
    source: Path
    spec: OutputSpec
    path: Path


@dataclass(frozen=True)
class Plan:
    finished: list[Output]
    pending: list[Output]
    """The outputs of one source are adjacent."""


class Stamper:
    def __init__(self, translator: Translator, specs: Iterable[OutputSpec], settings: Settings) -> None:
        weights = translator.model.manifest.files["weights"].sha256
        self._recipes = {
            spec: fingerprint(
                weights,
                *_settings_of(spec, translator, settings),
                spec.layout,
                spec.longest_side,
                [style.vector.tobytes() for style in spec.styles],
            )
            for spec in specs
        }

    def stamp(self, source_checksum: str, spec: OutputSpec) -> str:
        return fingerprint(source_checksum, self._recipes[spec])


def _settings_of(spec: OutputSpec, translator: Translator, settings: Settings) -> tuple[object, ...]:
    """The settings that affect the spec's file, apart from the mask, with defaults filled in."""
    architecture = translator.model.manifest.architecture
    if not translator.finds_subjects:
        return settings.size or architecture.size, float(settings.strength)
    if spec.layout == "mask":
        return 1.0, float(architecture.keep), settings.boxes, settings.whole, *settings.points
    given = (style.keep if settings.keep is None else settings.keep for style in spec.styles)
    keeps = [float(architecture.keep if keep is None else keep) for keep in given]
    return (
        float(settings.strength),
        *(keeps if len(set(keeps)) > 1 else keeps[:1]),
        settings.boxes,
        settings.whole,
        *settings.points,
        *settings.parts,
    )


def source_checksum_of(source: Path, settings: Settings) -> str:
    """A checksum of the photo and of its user mask."""
    if settings.mask is None:
        return checksum(source)
    if isinstance(settings.mask, str | os.PathLike):
        return checksum(source) + checksum(Path(settings.mask))
    return checksum(source) + "".join(hashlib.sha256(mask.tobytes()).hexdigest() for mask in settings.masks)


def make_plan(
    outputs: Iterable[Output],
    settings: Mapping[Path, Settings],
    stamper: Stamper,
    *,
    inputs: Iterable[Path],
    overwrite: bool,
) -> Plan:
    """`settings` are by source. None of `inputs` is ever replaced."""
    identities = cache(lambda: {_identity(path) for path in inputs})  # A first run needs none.
    plan, in_the_way = Plan([], []), []
    for source, group in groupby(outputs, lambda output: output.source):
        source_checksum = ""
        for output in group:
            if (identity := _identity(output.path)) is not None:
                if identity in identities():
                    raise ZstganError(
                        f"A result would replace the input {output.path}. Choose another `out`."
                    )
                with suppress(OSError):  # It is reported when the source is read.
                    source_checksum = source_checksum or source_checksum_of(source, settings[source])
                if read_stamp(output.path) == stamper.stamp(source_checksum, output.spec):
                    plan.finished.append(output)
                    continue
                if source_checksum:
                    in_the_way.append(output.path)
            plan.pending.append(output)
    if in_the_way and not overwrite:
        more = f" So do {len(in_the_way) - 1:,} more." if len(in_the_way) > 1 else ""
        raise ZstganError(
            f"{in_the_way[0]} exists, and comes from another photo, target, model or setting.{more}\n"
            "Choose another `out`, or add `overwrite=True`."
        )
    return plan


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for all names of one file, links included. None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
