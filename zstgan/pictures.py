"""The one way in and out for pixels."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError
from PIL.PngImagePlugin import PngImageFile

from zstgan.colour import on_white, to_srgb
from zstgan.errors import ZstganError
from zstgan.files import replacing
from zstgan.native import core

PictureSource = str | os.PathLike[str] | Image.Image
Pixels = NDArray[np.uint8]
"""RGB, [height, width, 3], or a batch of those."""

FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".webp": "WEBP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
}
_HEIC_SUFFIXES = (".heic", ".heif", ".hif")
SUFFIXES = frozenset({*FORMATS, *_HEIC_SUFFIXES})
"""HEIC counts, so that such photos are refused by name and not passed over in silence."""

MOST_FILE_BYTES = 2_000_000_000

_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "lost+found")
_TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95},
    "PNG": {"compress_level": 2},
    "WEBP": {"quality": 95, "method": 2},
}
_STAMP_PREFIX = "zstgan "


class Header(NamedTuple):
    size: tuple[int, int]
    """As stored, which may be on its side."""
    stamp: str | None
    """What `write_picture` was given."""


def find_pictures(folder: Path) -> list[Path]:
    """The pictures in `folder` and below, in a fixed order. Hidden files and folders are passed over."""
    return sorted(_pictures_below(folder, frozenset()))


def _pictures_below(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link leads back up.
        return
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in _SYSTEM_FOLDERS:
            continue
        if path.is_dir():
            yield from _pictures_below(path, above | {real})
        elif path.suffix.lower() in SUFFIXES:
            yield path


def read_picture(source: PictureSource, at_least: int | None = None, *, alpha: bool = False) -> Image.Image:
    """An upright 8-bit sRGB picture: RGB, or with `alpha` RGBA if it has any transparency.

    A JPEG file may be decoded at a smaller scale, which is faster, as long as both sides stay `at_least`.
    """
    with _opened(source) as picture:
        core.check_picture_size(picture.size)
        if picture is source:
            picture.load()
        else:
            _decode(picture, at_least)
        turn = _TURN_UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
        result = to_srgb(picture)
        if result.mode == "RGBA" and not alpha:
            result = result.convert("RGB")
        result = result.copy() if turn is None else result.transpose(turn)
    result.info = {}  # The orientation and the profile are spent.
    return result


def read_header(path: Path) -> Header | None:
    """Decodes nothing. None if the file cannot be read as a picture."""
    try:
        with _opened(path, "GIF") as picture:
            if picture.format == "GIF":
                note = picture.info.get("comment", b"").decode("latin-1")
            elif picture.format == "PNG" and "exif" not in picture.info:
                note = ""  # Pillow would decode the pixels to look behind them.
            else:
                note = str(picture.getexif().get(ExifTags.Base.Software))
            stamp = note.removeprefix(_STAMP_PREFIX) if note.startswith(_STAMP_PREFIX) else None
            return Header(picture.size, stamp)
    except ZstganError:
        return None


@contextmanager
def _opened(source: PictureSource, *more_formats: str) -> Iterator[Image.Image]:
    """Whatever goes wrong inside the block is the picture's fault, and is reported so."""
    if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit is below what some cameras produce.
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, core.MOST_PIXELS)
    try:
        if isinstance(source, Image.Image):
            yield source
            return
        _check_file(Path(source))
        with Image.open(source, formats=[*dict.fromkeys(FORMATS.values()), *more_formats]) as picture:
            yield picture
    except Exception as error:  # Damaged files make decoders raise all kinds.
        name = "in memory" if isinstance(source, Image.Image) else source
        raise ZstganError(f"Cannot read the picture {name}: {_cause(error)}") from error


def _check_file(path: Path) -> None:
    if path.stat().st_size > MOST_FILE_BYTES:
        raise ValueError(f"A picture's file may have at most {MOST_FILE_BYTES // 10**9} GB.")
    with path.open("rb") as file:
        if file.read(11)[4:] in _HEIC_BRANDS:
            raise ValueError("It is HEIC, which zstgan does not read. Export it as JPEG.")


def _cause(error: Exception) -> str:
    match error:
        case UnidentifiedImageError():
            return "It is damaged, or not a JPEG, PNG, WebP, TIFF or BMP file of a known kind."
        case Image.DecompressionBombError():
            return f"A picture may have at most {core.MOST_PIXELS // 10**6} million pixels."
        case OSError(strerror=str(cause)):
            return f"{cause}."
    return str(error) or type(error).__name__


def _decode(picture: Image.Image, at_least: int | None) -> None:
    if at_least:
        picture.draft(None, (at_least, at_least))
    packing = picture.tile[0].args if isinstance(picture, PngImageFile) else None
    picture.load()
    # Pillow brings a PNG's pixels to 8 bits, but not its transparent colour.
    match packing, picture.info.get("transparency"):
        case "L;2", int(grey):
            picture.info["transparency"] = grey * 0x55
        case "L;4", int(grey):
            picture.info["transparency"] = grey * 0x11
        case "RGB;16B", tuple(colour):
            picture.info["transparency"] = tuple(level >> 8 for level in colour)


def write_picture(picture: Image.Image, path: Path, stamp: str | None = None) -> None:
    """The suffix names the format. `stamp` goes inside the file, where `read_header` finds it."""
    kind = FORMATS[path.suffix.lower()]
    _save(on_white(picture) if kind == "JPEG" else picture, path, kind, stamp)


def write_animation(
    frames: Sequence[Image.Image], milliseconds: Sequence[int], path: Path, stamp: str | None = None
) -> None:
    """A GIF or a WebP, which loops."""
    kind = path.suffix[1:].upper()
    first, *rest = map(on_white, frames) if kind == "GIF" else frames
    _save(first, path, kind, stamp, save_all=True, append_images=rest, duration=list(milliseconds), loop=0)


def _save(picture: Image.Image, path: Path, kind: str, stamp: str | None, **options: object) -> None:
    if stamp and kind == "GIF":
        options["comment"] = _STAMP_PREFIX + stamp
    elif stamp:
        exif = Image.Exif()
        exif[ExifTags.Base.Software] = _STAMP_PREFIX + stamp
        options["exif"] = exif.tobytes()
    longest = {"JPEG": 65500, "WEBP": 16383}.get(kind)
    if longest and max(picture.size) > longest:
        raise ZstganError(
            f"Cannot write {path}: a {kind} side has at most {longest} pixels. Use --format png."
        )
    encoded = io.BytesIO()  # Writing to a file itself, Pillow may not notice that the disk is full.
    picture.save(encoded, kind, **_SAVE_OPTIONS.get(kind, {}), **options)
    with replacing(path) as scratch:
        scratch.write_bytes(encoded.getbuffer())


def centre_square(picture: Image.Image, size: int) -> Pixels:
    return core.centre_square(np.asarray(picture), size, threads=1)


def to_signal(pixels: Pixels) -> NDArray[np.float32]:
    """A batch of pixels as the networks take it: [N, 3, H, W], from -1 to 1."""
    return pixels.transpose(0, 3, 1, 2).astype(np.float32) / np.float32(127.5) - np.float32(1)


def to_pixels(signal: NDArray[np.float32]) -> Pixels:
    levels = np.rint((signal.transpose(0, 2, 3, 1) + 1) * 127.5)
    return np.ascontiguousarray(levels.clip(0, 255), dtype=np.uint8)
