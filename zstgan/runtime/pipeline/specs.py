"""Describes the files to make from each photo: results, sheets, strips, animations and masks."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from zstgan.errors import ZstganError
from zstgan.io.animations import write_animation
from zstgan.io.colour import on_white
from zstgan.io.images import write_image
from zstgan.io.sheets import sheet, strip
from zstgan.io.video import is_clip
from zstgan.model.style import Style
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.pipeline.naming import folder_names
from zstgan.runtime.scene import Scene
from zstgan.runtime.targets import Target
from zstgan.runtime.translator import Translator

SHEET_CLASSES = 23
FRAME_SIZE = 512

_SHEET_COLUMNS = 6
_SHEET_TILE = 192
_STEPS_BETWEEN_TARGETS = {"strip": 6, "animation": 20}
_FRAME_MILLISECONDS, _PAUSE_MILLISECONDS = 60, 600


@dataclass(frozen=True, eq=False, kw_only=True)
class OutputSpec:
    """One file for each photo or clip."""

    styles: tuple[Style, ...]
    stops: tuple[Style, ...] = ()
    """The targets of an interpolation. A clip blends these for each frame, and ignores `styles`."""
    layout: Literal["picture", "sheet", "strip", "animation", "mask"] = "picture"
    longest_side: int | None = None
    """Each result in the file is shrunk to this. By default it has the photo's size."""
    folder: str = ""
    ending: str = ""
    """Appended to the photo's name."""
    target: str = ""
    seed: int | None = None
    typical: Style | None = None
    """The target before a seed varied it. Recorded results are scored against it."""

    @property
    def is_recorded(self) -> bool:
        return bool(self.folder or self.ending)

    def write(self, scene: Scene, images: list[Image.Image], path: Path, stamp: str, threads: int) -> None:
        match self.layout:
            case "picture":
                write_image(images[0], path, stamp)
            case "mask":
                write_image(Image.fromarray(scene.crops.mask(threads)), path, stamp)
            case "strip":
                write_image(strip(images), path, stamp)
            case "sheet":
                source = scene.photo.preview(self.longest_side, threads)
                tiles: list[Image.Image] = [on_white(tile) for tile in (source, *images)]
                labels = ["source", *(style.label for style in self.styles)]
                write_image(sheet(tiles, _SHEET_COLUMNS, labels), path, stamp)
            case "animation":
                middle = [_FRAME_MILLISECONDS] * (len(images) - 2)
                write: Callable[..., None] = write_animation
                if is_clip(path):
                    from zstgan.io.video import writing

                    write = writing.write_animation
                write(images, [_PAUSE_MILLISECONDS, *middle, _PAUSE_MILLISECONDS], path, stamp)


def one_target(
    translator: Translator,
    target: Target,
    *,
    samples: int = 1,
    seed: int | None = None,
    whole: bool = False,
    name: str = "",
    folder: str = "",
) -> list[OutputSpec]:
    """Samples are numbered from 1, and their seeds count up from `seed`.

    `whole` is for example images. Those of a target with a `folder` came from one, and count as one.
    """
    seeds: Sequence[int | None] = [seed]
    if samples > 1:
        seeds = range(seed or 0, (seed or 0) + samples)
        pairs = _samples(translator, target, seeds, whole=whole, as_folder=bool(folder))
        name = name or (target["like"][0].stem if "like" in target else "")
    elif "like" in target:
        style = translator.styles.like(target["like"], whole=whole, as_folder=bool(folder))
        pairs = [(style, style)]
    else:
        style = translator.style(**target, seed=seed)
        pairs = [(style if seed is None or not folder else translator.style(**target), style)]
    return [
        OutputSpec(
            styles=(style,),
            folder=folder,
            ending=f"-{index + 1}" if samples > 1 else "",
            target=name or style.label,
            seed=seeds[index],
            typical=typical,
        )
        for index, (typical, style) in enumerate(pairs)
    ]


def _samples(
    translator: Translator, target: Target, seeds: range, *, whole: bool, as_folder: bool
) -> list[tuple[Style, Style]]:
    """For each seed, the typical style of `target` and a different look of it.

    A description gets new noise. Examples take turns, and are varied once each has had its turn. A class or
    a saved style counts as one example.
    """
    if "text" in target or "attributes" in target:
        typical = translator.style(**target)
        return [(typical, translator.style(**target, seed=seed)) for seed in seeds]
    if "like" in target:
        examples = translator.styles.each_of(target["like"], whole=whole, as_folder=as_folder)
        looks = list(islice(examples, min(seeds.stop, sys.maxsize)))
    else:
        looks = [translator.style(**target)]
    turns = [(looks[seed % len(looks)], seed) for seed in seeds]
    return [
        (look, look if seed < len(looks) else translator.styles.varied(look, seed)) for look, seed in turns
    ]


def many_targets(
    translator: Translator,
    targets: Mapping[str, Target],
    *,
    samples: int = 1,
    seed: int | None = None,
    whole: bool = False,
    reporter: Reporter = SILENT,
) -> list[OutputSpec]:
    """Each target in a folder of its name. The label matters most, so `keep` defaults to 0."""
    specs = []
    for done, (name, folder) in enumerate(zip(targets, folder_names(targets), strict=True), 1):
        try:
            specs += one_target(
                translator, targets[name], samples=samples, seed=seed, whole=whole, name=name, folder=folder
            )
        except ZstganError as error:
            if "text" not in targets[name]:
                raise
            raise ZstganError(f"The target '{name}': {error}") from error
        reporter.progress("Making styles", done / len(targets))
    return [replace(spec, styles=tuple(replace(x, keep=x.keep or 0) for x in spec.styles)) for spec in specs]


def class_sheet(translator: Translator) -> OutputSpec:
    """The photo beside itself in the first of the model's classes."""
    styles = tuple(translator.style(name=name) for name in translator.classes[:SHEET_CLASSES])
    return OutputSpec(styles=styles, layout="sheet", longest_side=_SHEET_TILE)


def interpolation(
    translator: Translator,
    stops: Sequence[Style],
    layout: Literal["strip", "animation"],
    *,
    frames: int | None = None,
    frame_size: int = FRAME_SIZE,
) -> OutputSpec:
    """Moves through `stops` in order. Each of them is one of the frames."""
    legs = len(stops) - 1
    frames = frames or _STEPS_BETWEEN_TARGETS[layout] * legs + 1
    if not 2 <= len(stops) <= frames:
        raise ZstganError("An interpolation takes two or more targets, and at least a frame for each.")
    at_stops = np.linspace(0, frames - 1, len(stops)).round()
    positions = np.interp(range(frames), at_stops, range(len(stops))).tolist()
    styles = tuple(along(translator, stops, position) for position in positions)
    return OutputSpec(styles=styles, stops=tuple(stops), layout=layout, longest_side=frame_size)


def along(translator: Translator, stops: Sequence[Style], position: float) -> Style:
    """Interpolates: position 0 is the first of `stops`, 1 the second, and so on."""
    if len(stops) == 1:
        return stops[0]
    leg = min(int(position), len(stops) - 2)
    return translator.blend(stops[leg], stops[leg + 1], position - leg)
