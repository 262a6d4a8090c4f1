"""Many pictures laid out as one."""

import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_GAP = 2
_FONT_SIZE = 12
_LABEL_LINES = 2
_LEAST_LABEL_WIDTH = 64

Tile = Image.Image | None


def sheet(tiles: Sequence[Tile], columns: int, labels: Sequence[str] = ()) -> Image.Image:
    """A grid, filled row by row, with each tile's label under it. `None` leaves a cell empty."""
    width = max(*(tile.width for tile in tiles if tile), _LEAST_LABEL_WIDTH if labels else 0) + _GAP
    picture_height = max(tile.height for tile in tiles if tile) + _GAP
    height = picture_height + (_LABEL_LINES * (_FONT_SIZE + 4) if labels else 0)
    page = Image.new("RGB", (columns * width - _GAP, -(-len(tiles) // columns) * height - _GAP), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(_FONT_SIZE)
    for index, tile in enumerate(tiles):
        left, top = index % columns * width, index // columns * height
        if tile:
            page.paste(tile, (left, top))
        if labels:
            lines = textwrap.wrap(labels[index], width // 6, max_lines=_LABEL_LINES, placeholder="...")
            pen.text((left + 2, top + picture_height), "\n".join(lines), "black", font, spacing=2)
    return page


def strip(frames: Sequence[Image.Image]) -> Image.Image:
    """Pictures of one size and mode, side by side with no gap."""
    return Image.fromarray(np.hstack([np.asarray(frame) for frame in frames]))
