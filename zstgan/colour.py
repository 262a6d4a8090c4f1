"""Any mode, depth and colour profile to 8-bit sRGB."""

import io
from contextlib import suppress

import numpy as np
from PIL import Image, ImageCms, TiffImagePlugin

_GREY_MODES = ("1", "L", "LA")
_WHITE_IS_ZERO, _UNSIGNED = 0, (1,)


def to_srgb(picture: Image.Image) -> Image.Image:
    """RGB, or RGBA if there is any transparency. The result may be `picture` itself."""
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith(("I", "F")):
        picture = _shallow_grey(picture)
    elif picture.has_transparency_data:
        picture = picture.convert("LA" if picture.mode in (*_GREY_MODES, "La") else "RGBA")
    alpha = picture.getchannel("A") if picture.mode in ("LA", "RGBA") else None

    mode = "L" if picture.mode in _GREY_MODES else "CMYK" if picture.mode == "CMYK" else "RGB"
    colours = _in_mode(picture, mode)
    if profile:
        # Viewers, too, pass over a profile that is damaged or made for another mode.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
            colours = transform.apply(colours)
    colours = _in_mode(colours, "RGB")
    if alpha is not None and alpha.getextrema() != (255, 255):
        colours.putalpha(alpha)
    return colours


def on_white(picture: Image.Image) -> Image.Image:
    """For formats that have no alpha."""
    if picture.mode != "RGBA":
        return picture
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def _in_mode(picture: Image.Image, mode: str) -> Image.Image:
    return picture if picture.mode == mode else picture.convert(mode)


def _shallow_grey(picture: Image.Image) -> Image.Image:
    """Scales deep grey to 8 bits, where Pillow would clip it."""
    tags = getattr(picture, "tag_v2", {})
    values = np.asarray(picture)
    if picture.mode == "I" and tags and tags.get(TiffImagePlugin.SAMPLEFORMAT, _UNSIGNED) == _UNSIGNED:
        values = values.view(np.uint32)
    levels = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    if picture.mode.startswith("I;16"):
        white = 2 ** tags.get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0] - 1
    elif picture.mode == "F" and levels.mean() <= 1:
        white = 1
    else:  # Nothing says what white is in 32 bits, and programs keep shallower pictures in them.
        white = next((top for top in (255, 65535, 2**31) if levels.max() <= top), 2**32)
    levels *= 255 / white
    if tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO:
        levels = 255 - levels
    grey = Image.fromarray(np.rint(levels.clip(0, 255)).astype(np.uint8))
    if "transparency" in picture.info:
        grey.putalpha(Image.fromarray(values != picture.info["transparency"]))
    return grey
