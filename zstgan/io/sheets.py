"""Many images laid out as one."""

import shutil
import subprocess
import unicodedata
import warnings
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from zstgan.errors import ZstganWarning

_GAP = 2
_FONT_SIZE = 12
_LABEL_LINES = 2
_LINE_HEIGHT = _FONT_SIZE + 4
_LEAST_LABEL_WIDTH = 64
_NO_LETTER = "\U0010fffe"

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
    font, is_drawn = _font_for(rest)
    if not is_drawn:
        advice = "Install a font that has its letters, such as Noto, and fontconfig."
        warnings.warn(f"The label '{rest}' cannot be drawn. {advice}", ZstganWarning, 3)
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


@lru_cache(maxsize=256)
def _font_for(label: str) -> tuple[ImageFont.FreeTypeFont, bool]:
    """Pillow's own font or else the system's choice, and whether it has every letter."""
    font = ImageFont.load_default(_FONT_SIZE)
    assert isinstance(font, ImageFont.FreeTypeFont)
    if not _draws(font, label) and shutil.which("fc-match"):
        pattern = "sans:scalable=true:charset=" + " ".join(f"{ord(letter):x}" for letter in set(label))
        found = subprocess.run(["fc-match", "--format=%{file}", pattern], capture_output=True).stdout
        with suppress(OSError):  # Fontconfig may know no font, or one that Pillow cannot open.
            font = ImageFont.truetype(found, _FONT_SIZE)
    return font, _draws(font, label)


def _draws(font: ImageFont.FreeTypeFont, label: str) -> bool:
    missing = bytes(font.getmask(_NO_LETTER))
    return all(
        bytes(font.getmask(letter)) != missing
        for letter in set(label)
        if letter.isprintable() and letter != " "
    )


def strip(frames: Sequence[Image.Image]) -> Image.Image:
    """Images of one size and mode, side by side with no gap."""
    return Image.fromarray(np.hstack([np.asarray(frame) for frame in frames]))
