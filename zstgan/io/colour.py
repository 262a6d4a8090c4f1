"""Any mode, depth and colour profile to 8-bit sRGB, and redrawn pixels back to a photo's own profile."""

import io
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, TiffImagePlugin

from zstgan.io.cicp import ColourSpace

UNDER_TRANSPARENCY = (128, 128, 128)
"""Takes the place of colour that cannot be seen. It is zero to the networks."""

_GREY_MODES = ("1", "L", "LA")
_WHITE_IS_ZERO, _UNSIGNED = 0, (1,)
_DISPLAY_GAMMA = 2.2
_FADE_LEVELS = 48
_BAND_PIXELS = 1 << 20


def to_srgb(image: Image.Image) -> Image.Image:
    """RGB, or RGBA if there is any transparency. The result may be `image` itself."""
    profile, exponent = image.info.get("icc_profile"), _gamma_exponent(image)
    space, deep = ColourSpace.of(image.info), image.info.get("deep_pixels")
    if image.mode.startswith(("I", "F")):
        image, exponent = _shallow_grey(image, exponent), 1
    elif image.has_transparency_data:
        image = image.convert("LA" if image.mode in (*_GREY_MODES, "La") else "RGBA")
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None

    mode = "L" if image.mode in _GREY_MODES else "CMYK" if image.mode == "CMYK" else "RGB"
    colours = _in_mode(image, mode)
    if exponent != 1:
        colours = colours.point([round(255 * (level / 255) ** exponent) for level in range(256)] * len(mode))
    if space:
        colours = space.to_srgb(np.asarray(_in_mode(colours, "RGB")) if deep is None else deep)
    elif profile:
        # Viewers, too, pass over a profile that is damaged or made for another mode.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
            colours = transform.apply(colours)
    colours = _in_mode(colours, "RGB")
    if alpha is not None and alpha.getextrema() != (255, 255):
        colours.paste(UNDER_TRANSPARENCY, mask=alpha.point([255] + [0] * 255))
        colours.putalpha(alpha)
    return colours


@dataclass(frozen=True, eq=False)
class Gamut:
    """A photo's own RGB profile."""

    profile: bytes
    stored: NDArray[np.uint8] | None
    """The photo's pixels in it. None if it is only another copy of sRGB."""

    def merge(self, before: NDArray[np.uint8], after: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """`after` in this profile. Where it equals `before`, the photo in sRGB, the stored pixels stay."""
        if self.stored is None:
            return after
        merged, transform = self.stored.copy(), _from_srgb(self.profile)

        def converted(pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
            return np.asarray(transform.apply(Image.fromarray(pixels[None])), np.float32).reshape(-1, 3)

        rows = max(1, _BAND_PIXELS // merged.shape[1])
        for band in (slice(top, top + rows) for top in range(0, len(merged), rows)):
            if not (changed := (before[band] != after[band]).any(axis=2)).any():
                continue
            old, new = before[band][changed], after[band][changed]
            # What sRGB cut off fades as the change grows, or a soft edge would become a seam.
            change = np.abs(new.astype(np.float32) - old).max(axis=1, keepdims=True)
            cut_off = (merged[band][changed] - converted(old)) * (1 - change / _FADE_LEVELS).clip(min=0)
            merged[band][changed] = np.rint(converted(new) + cut_off).clip(0, 255)
        return merged


@lru_cache(maxsize=8)
def distance_from_srgb(profile: bytes) -> int | None:
    """The most levels by which the profile writes a colour differently. None if RGB cannot be put in it."""
    probe = np.mgrid[0:256:51, 0:256:51, 0:256:51].reshape(3, 1, -1).T.astype(np.uint8)
    try:
        return int(np.abs(np.asarray(_from_srgb(profile).apply(Image.fromarray(probe)), int) - probe).max())
    except (ImageCms.PyCMSError, OSError):
        return None


def _from_srgb(profile: bytes) -> ImageCms.ImageCmsTransform:
    target = ImageCms.ImageCmsProfile(io.BytesIO(profile))
    return ImageCms.buildTransform(ImageCms.createProfile("sRGB"), target, "RGB", "RGB")


def _gamma_exponent(image: Image.Image) -> float:
    """The exponent that a browser applies to a PNG's levels. A profile, cICP or an sRGB mark overrules it."""
    gamma = image.info.get("gamma")
    if not gamma or image.info.get("icc_profile") or {"srgb", "nclx_profile"} & image.info.keys():
        return 1
    exponent: float = 1 / (gamma * _DISPLAY_GAMMA)
    return exponent if abs(exponent - 1) > 0.02 else 1  # Programs round 1 / 2.2 in several ways.


def on_white(image: Image.Image) -> Image.Image:
    """Composites `image` over white, for formats that have no alpha."""
    if image.mode != "RGBA":
        return image
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _in_mode(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _shallow_grey(image: Image.Image, exponent: float) -> Image.Image:
    """Scales deep grey to 8 bits, where Pillow would clip it."""
    tags = getattr(image, "tag_v2", {})
    values = np.asarray(image)
    if image.mode == "I" and tags and tags.get(TiffImagePlugin.SAMPLEFORMAT, _UNSIGNED) == _UNSIGNED:
        values = values.view(np.uint32)
    levels = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    if image.mode.startswith("I;16"):
        white = 2 ** tags.get(TiffImagePlugin.BITSPERSAMPLE, (16,))[0] - 1
    elif image.mode == "F" and levels.mean() <= 1:
        white = 1
    else:  # Nothing says what white is in 32 bits, and programs keep shallower images in them.
        white = next((top for top in (255, 65535, 2**31) if levels.max() <= top), 2**32)
    levels *= 255 / white
    if tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == _WHITE_IS_ZERO:
        levels = 255 - levels
    if exponent != 1:
        levels = 255 * (levels.clip(min=0) / 255) ** exponent
    grey = Image.fromarray(np.rint(levels.clip(0, 255)).astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey
