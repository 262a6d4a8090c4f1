"""Paints the page's strokes into a mask, at the photo's full size."""

from collections.abc import Iterable

from PIL import Image, ImageDraw

from zstgan.ui.choices import Stroke


def paint(mask: Image.Image, strokes: Iterable[Stroke]) -> Image.Image:
    painted = mask.copy()
    pen = ImageDraw.Draw(painted)
    for stroke in strokes:
        level = 0 if stroke.erases else 255
        pen.line(stroke.points, level, stroke.width)
        for point in stroke.points:  # Round ends and joints, as the browser draws them.
            pen.circle(point, stroke.width / 2, level)
    return painted
