"""Turns boxes, strokes and clicks into runs of `translate`.

A user mask changes how a subject is cropped and composited. So only the subjects that a stroke touched get
one, in a second run on the result of the first.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from zstgan.errors import NoSubject
from zstgan.io.images import Pixels
from zstgan.native import usable_cores
from zstgan.runtime.scene import Photo, Scene
from zstgan.runtime.settings import Box, Settings, as_boxes, as_points
from zstgan.runtime.translator import Translator
from zstgan.ui.choices import Marks, Pixel, Stroke
from zstgan.ui.outlines import Outline

_FAINT = 32  # A grey level that a stroke may rub out unnoticed.
_BOX_SLACK = 4  # Pixels by which a subject may reach past its box.


class Layer(NamedTuple):
    settings: Settings
    scene: Scene
    subjects: list[Outline]
    """The scene's subjects that no later layer takes over."""

    def without(self, left_out: Sequence[Pixel]) -> Settings | None:
        """The settings that redraw all but the subjects under `left_out`. None if no subject remains."""
        chosen = [subject for subject in self.subjects if not any(map(subject.holds, left_out))]
        if len(chosen) == len(self.scene.crops.subjects):
            return self.settings
        return replace(self.settings, points=as_points([*map(Outline.point, chosen)])) if chosen else None


def find_layers(photo: Photo, translator: Translator, marks: Marks) -> list[Layer]:
    def find(settings: Settings) -> Layer:
        translator.check(settings)
        scene = translator.scene(photo, settings, usable_cores())
        return Layer(settings, scene, [Outline(scene, index) for index in range(len(scene.crops.subjects))])

    boxes = [edit for edit in marks.edits if not isinstance(edit, Stroke)]
    settings = Settings(boxes=as_boxes(boxes or None), whole=marks.whole)
    if len(boxes) == len(marks.edits):
        return [find(settings)]

    layers, found = [], np.zeros(photo.pixels.shape[:2], np.uint8)
    with suppress(NoSubject):
        layers.append(find(settings))
        found = layers[0].scene.crops.mask(usable_cores())
    painted = _painted(found, marks.edits)
    changed = np.abs(painted.astype(np.int16) - found) > _FAINT
    taken_over = changed.copy()
    for subject in layers[0].subjects.copy() if layers else []:
        own = subject.scene.crops.mask(usable_cores())
        if (own[changed] > _FAINT).any():
            layers[0].subjects.remove(subject)
            taken_over |= own > 0
    with suppress(NoSubject):
        layers.append(find(Settings(mask=Image.fromarray(painted * taken_over))))
    return layers


def _painted(found: Pixels, edits: Iterable[Box | Stroke]) -> Pixels:
    mask = Image.fromarray(found).copy()
    pen = ImageDraw.Draw(mask)
    for edit in edits:
        if isinstance(edit, Stroke):
            level = 0 if edit.erases else 255
            pen.line(edit.points, level, edit.width)
            for point in edit.points:  # Round ends and joints, as the browser draws them.
                pen.circle(point, edit.width / 2, level)
        else:  # A box takes back the earlier strokes in it.
            left, top, width, height = edit
            area = left - _BOX_SLACK, top - _BOX_SLACK, left + width + _BOX_SLACK, top + height + _BOX_SLACK
            mask.paste(Image.fromarray(found).crop(area), area)
    return np.asarray(mask)
