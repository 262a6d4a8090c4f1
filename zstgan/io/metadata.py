"""Reads an image's metadata, and lists what a result loses of it."""

from contextlib import suppress
from typing import Any

from PIL import ExifTags, Image

from zstgan.io.cicp import HLG, PQ, ColourSpace

INCH, _CENTIMETRE = 2, 3  # As EXIF numbers them.
_MOST_CREDIT_BYTES = 30_000  # A JPEG holds 64 KB of EXIF.
_CREDITS = {ExifTags.Base.Artist: "Author", ExifTags.Base.Copyright: "Copyright"}
"""EXIF tags, and the keywords of the same fields in a PNG's text."""


def exif_value(image: Image.Image, tag: int) -> Any:
    with suppress(Exception):  # Unreadable EXIF fails in many ways, and none of them harms the pixels.
        return image.getexif().get(tag)
    return None


def print_resolution(image: Image.Image) -> tuple[float, float] | None:
    dots, inches = image.info.get("dpi"), 1.0
    if dots is None:
        dots = [exif_value(image, tag) for tag in (ExifTags.Base.XResolution, ExifTags.Base.YResolution)]
        inches = 1 / 2.54 if exif_value(image, ExifTags.Base.ResolutionUnit) == _CENTIMETRE else 1
    with suppress(TypeError, ValueError, ZeroDivisionError):
        across, down = (float(count) / inches for count in dots)
        if 1 < across < 65535 and 1 < down < 65535:  # Pillow says 1 for none, and JPEG holds no more.
            on_its_side = exif_value(image, ExifTags.Base.Orientation) in (5, 6, 7, 8)
            return (down, across) if on_its_side else (across, down)
    return None


def credits_of(image: Image.Image) -> dict[int, bytes]:
    """Artist and copyright, by EXIF tag. They stay bytes, since programs differ in their encoding."""
    found = {}
    for tag, keyword in _CREDITS.items():
        value = exif_value(image, tag) or str(image.info.get(keyword, "")).encode()
        value = value.encode("latin-1", "replace") if isinstance(value, str) else value  # As Pillow read it.
        if isinstance(value, bytes) and value.strip(b" \0"):
            found[int(tag)] = value[:_MOST_CREDIT_BYTES]
    return found


def losses_of(image: Image.Image) -> list[str]:
    """Lists the colour information that a result of `image` loses."""
    tags = getattr(image, "tag_v2", {})
    bits = max(tags.get(ExifTags.Base.BitsPerSample, (image.info.get("bit_depth", 8),)))
    space = ColourSpace.of(image.info)
    notes = f"{image.info.get('xmp')} {image.info.get('aux')}".lower()
    losses = {
        f"the depth of {bits} bits (now 8)": bits > 8,
        "HDR (tone-mapped to sRGB)": space and space.transfer in (PQ, HLG),
        "its own colour space (now sRGB)": (space and space.transfer not in (PQ, HLG))
        or image.mode in ("CMYK", "LAB"),
        "the HDR gain map": "hdrgm" in notes or "hdrgainmap" in notes,
    }
    return [loss for loss, happens in losses.items() if happens]
