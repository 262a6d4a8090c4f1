"""Opens image files by their content, and leaves Pillow's settings and plug-ins as the program has them."""

import io
import os
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

import numpy as np
from PIL import Image, UnidentifiedImageError
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from zstgan.errors import ZstganError
from zstgan.extras import require_extra
from zstgan.io.cicp import ColourSpace
from zstgan.io.formats import READ_KINDS, why_unread
from zstgan.io.repair import jpeg_with_end_marker, png_without_text
from zstgan.native import core

ImageSource = str | os.PathLike[str] | Image.Image
Result = TypeVar("Result")

MOST_FILE_BYTES = 2_000_000_000

_PLUGINS = (
    *(JpegImageFile, PngImageFile, WebPImageFile, TiffImageFile),
    *(BmpImageFile, GifImageFile, AvifImageFile),
)
_HEAD_BYTES = 1 << 16
_PILLOW_LIMIT = threading.Lock()


def with_image(source: ImageSource, use: Callable[[Image.Image], Result]) -> Result:
    """Calls `use` on the open image. Whatever goes wrong is the image's fault, and is reported so."""
    try:
        return use(source) if isinstance(source, Image.Image) else _with_file(Path(source), use)
    except Exception as error:  # Damaged files make decoders raise all kinds.
        name = "in memory" if isinstance(source, Image.Image) else source
        raise ZstganError(f"Cannot read the image {name}: {_cause(error)}") from error


def decode(image: Image.Image, at_least: int | None) -> None:
    """Loads an image that `with_image` opened."""
    if image.format == "HEIF" and image.mode.startswith("RGB") and ColourSpace.of(image.info):
        from pillow_heif import open_heif

        # Its own reduction to 8 bits would give HDR bands and a green cast.
        deep = open_heif(getattr(image, "fp", None), convert_hdr_to_8bit=False)
        image.info["deep_pixels"] = np.array(deep)[..., :3]
    elif at_least:
        image.draft(None, (at_least, at_least))
    packing = image.tile[0].args if isinstance(image, PngImageFile) else None
    with _room_for(type(image), image.width * image.height):
        image.load()
    # Pillow brings a PNG's pixels to 8 bits, but not always its transparent colour.
    match packing, image.info.get("transparency"):
        case "L;2", int(grey) if grey < 4:
            image.info["transparency"] = grey * 0x55
        case "L;4", int(grey) if grey < 16:
            image.info["transparency"] = grey * 0x11
        case "RGB;16B", tuple(colour):
            image.info["transparency"] = tuple(level >> 8 for level in colour)


def _with_file(path: Path, use: Callable[[Image.Image], Result]) -> Result:
    if path.stat().st_size > MOST_FILE_BYTES:
        raise ValueError(f"An image's file may have at most {MOST_FILE_BYTES // 10**9} GB.")
    if reason := why_unread(path.suffix):  # Most RAW files would pass for a TIFF of their thumbnail.
        raise ValueError(f"{reason[0].upper()}{reason[1:]}.")
    with path.open("rb") as file:
        try:
            return use(_identify(file))
        except (OSError, ValueError) as error:
            # A JPEG past our limits is a ValueError, and must not be decoded to see whether it is whole.
            undecodable = isinstance(error, OSError) and not isinstance(error, UnidentifiedImageError)
            content = path.read_bytes()
            fixed = png_without_text(content) or (undecodable and jpeg_with_end_marker(content))
            if not fixed:
                raise
    return use(_identify(io.BytesIO(fixed)))


def _identify(file: IO[bytes]) -> Image.Image:
    """Unlike `Image.open`, it has no limit on pixels, where Pillow's is below what some cameras produce."""
    head = file.read(_HEAD_BYTES)
    start = head[:16]
    for plugin in _PLUGINS:
        _, accepts = Image.OPEN[str(plugin.format)]
        if accepts and accepts(start):
            file.seek(0)
            with suppress(SyntaxError), _room_for(plugin, core.MOST_PIXELS):
                return _with_colour_tags(plugin(file), head)
    if start[4:8] == b"ftyp" and start[8:10] in (b"he", b"mi", b"ms"):  # The brands of HEIF.
        require_extra("heic", "HEIC")
        from pillow_heif import HeifImageFile

        file.seek(0)
        with suppress(SyntaxError):
            return HeifImageFile(file)  # type: ignore[no-untyped-call]
    raise UnidentifiedImageError


def _with_colour_tags(image: Image.Image, head: bytes) -> Image.Image:
    """Pillow passes over the depth and the code points of PNG and AVIF. They get pillow-heif's names."""
    if image.format == "PNG":
        depth, tags = head[24], re.search(rb"(?s)\0\0\0\x04cICP(.)(.)", head.partition(b"IDAT")[0])
        if tags:
            image.info.pop("icc_profile", None)  # cICP overrules it.
    elif image.format == "AVIF":
        boxes = head.partition(b"mdat")[0]
        channels = re.search(rb"(?s)pixi\0{4}.(.)", boxes)
        depth, tags = ord(channels[1]) if channels else 8, re.search(rb"(?s)colrnclx\0(.)\0(.)", boxes)
    else:
        return image
    image.info["bit_depth"] = depth
    if tags:
        image.info["nclx_profile"] = {
            "color_primaries": ord(tags[1]),
            "transfer_characteristics": ord(tags[2]),
        }
    return image


@contextmanager
def _room_for(plugin: type[Image.Image], pixels: int) -> Iterator[None]:
    """The TIFF plug-in checks Pillow's limit itself, so that is lifted while it opens or decodes a file."""
    if plugin is not TiffImageFile:
        yield
        return
    with _PILLOW_LIMIT:
        if (limit := Image.MAX_IMAGE_PIXELS) is not None and pixels > limit:
            Image.MAX_IMAGE_PIXELS = pixels
            try:
                yield
            finally:
                Image.MAX_IMAGE_PIXELS = limit
            return
    yield


def _cause(error: Exception) -> str:
    match error:
        case UnidentifiedImageError():
            return f"It is damaged, or not a {READ_KINDS} file of a known kind."
        case Image.DecompressionBombError():
            return f"An image may have at most {core.MOST_PIXELS // 10**6} million pixels."
        case MemoryError():
            return "There is too little memory for it."
        case OSError(strerror=str(cause)):
            return f"{cause}."
        case OSError() if "truncated" in str(error):
            return "The file is truncated: its end is missing. Copy or download it again."
    return str(error).strip() or type(error).__name__
