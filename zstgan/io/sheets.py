"""Many images laid out as one."""

import unicodedata
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_GAP = 2
_FONT_SIZE = 12
_LABEL_LINES = 2
_LINE_HEIGHT = _FONT_SIZE + 4
_LEAST_LABEL_WIDTH = 64
_ALPHABETS = "fontpkg_noto_sans", "files/NotoSans[wdth,wght].ttf"
_EAST_ASIAN = "noto_cjk_sans_jp_regular", "NotoSansCJKjp-Regular.otf"  # It has Chinese and Korean too.

Tile = Image.Image | None


def sheet(tiles: Sequence[Tile], columns: int, labels: Sequence[str] = ()) -> Image.Image:
    """A grid, filled row by row, with each tile's label under it. `None` leaves a cell empty."""
    width = max(*(tile.width for tile in tiles if tile), _LEAST_LABEL_WIDTH if labels else 0) + _GAP
    image_height = max(tile.height for tile in tiles if tile) + _GAP
    height = image_height + (_LABEL_LINES * _LINE_HEIGHT if labels else 0)
    page = Image.new("RGB", (columns * width - _GAP, -(-len(tiles) // columns) * height - _GAP), "white")
    pen = ImageDraw.Draw(page)
    for index, tile in enumerate(tiles):
        left, top = index % columns * width, index // columns * height
        if tile:
            page.paste(tile, (left, top))
        if labels:
            _write_label(pen, labels[index], left + _GAP, top + image_height, width - 2 * _GAP)
    return page


def _write_label(pen: ImageDraw.ImageDraw, label: str, left: int, top: int, width: int) -> None:
    rest = " ".join(unicodedata.normalize("NFC", label).split())
    is_wide = any(unicodedata.east_asian_width(letter) in "WFH" for letter in rest)
    font = _font(*(_EAST_ASIAN if is_wide else _ALPHABETS))
    for line in range(1, _LABEL_LINES + 1):
        ending = "..." if line == _LABEL_LINES and font.getlength(rest) > width else ""
        end = _fitting(rest, font, width - font.getlength(ending))
        if end < len(rest) and not is_wide and (space := rest.rfind(" ", 0, end + 1)) > 0:
            end = space
        pen.text((left, top + line * _LINE_HEIGHT - 4), rest[:end] + ending, "black", font, anchor="ls")
        rest = rest[end:].lstrip()


def _fitting(text: str, font: ImageFont.FreeTypeFont, width: float) -> int:
    """How many of the first letters fit."""
    return bisect(range(1, len(text) + 1), width, key=lambda count: font.getlength(text[:count]))


@cache
def _font(package: str, name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files(package) / name), _FONT_SIZE)


def strip(frames: Sequence[Image.Image]) -> Image.Image:
    """Images of one size and mode, side by side with no gap."""
    return Image.fromarray(np.hstack([np.asarray(frame) for frame in frames]))
