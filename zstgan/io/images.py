"""Finds, reads and writes images."""

import base64
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from zstgan.errors import ZstganError, warn_of_losses
from zstgan.io.cicp import ColourSpace
from zstgan.io.colour import UNDER_TRANSPARENCY, Gamut, distance_from_srgb, on_white, to_srgb
from zstgan.io.decoding import ImageSource as ImageSource
from zstgan.io.decoding import decode, with_image
from zstgan.io.files import replacing
from zstgan.io.formats import FORMATS as FORMATS
from zstgan.io.formats import SUFFIXES as SUFFIXES
from zstgan.io.formats import why_unread
from zstgan.io.metadata import INCH, credits_of, exif_value, losses_of, print_resolution
from zstgan.names import some_of
from zstgan.native import core

Pixels = NDArray[np.uint8]
"""RGB, [height, width, 3], or a batch of those."""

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
    "AVIF": {"quality": 90, "speed": 9},
}
_LONGEST_SIDES = {"JPEG": 65500, "WEBP": 16383, "AVIF": 32768}
_STAMP_PREFIX = "zstgan "
_HEAD_BYTES = 2048
_SRGB_WITHIN_LEVELS = 2


class Header(NamedTuple):
    size: tuple[int, int]
    """Before the EXIF orientation is applied."""
    stamp: str | None
    """The stamp that `write_image` stored."""


def find_images(folder: Path) -> list[Path]:
    """The images in `folder` and below, in a fixed order. Hidden files and folders are passed over."""
    return [path for path in files_below(folder) if is_image(path)]


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def unread_images_note(folder: Path, files: Iterable[Path] | None = None) -> str | None:
    """A line for the user that names what `find_images` leaves out: RAW, PSD, JPEG XL, SVG and the like.

    `files` are those below `folder`, if they are listed already.
    """
    unread = [path for path in (files_below(folder) if files is None else files) if why_unread(path.suffix)]
    if not unread:
        return None
    names = some_of((str(path.relative_to(folder)) for path in unread), 10)
    kinds = ", ".join(sorted({path.suffix.lower() for path in unread}))
    return f"Skipped {names} in {folder}: zstgan does not read {kinds} files. Export them as JPEG or PNG."


def files_below(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yields the files in `folder` and below, sorted by path. It follows links, and skips hidden files."""
    if (real := folder.resolve()) in above:  # A link leads back up.
        return
    for entry in sorted(os.scandir(folder), key=attrgetter("name")):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        path = folder / entry.name
        if path.is_dir() if entry.is_symlink() else entry.is_dir():  # Only a link costs a system call.
            yield from files_below(path, above | {real})
        else:
            yield path


def read_image(source: ImageSource, at_least: int | None = None, *, alpha: bool = False) -> Image.Image:
    """An upright 8-bit sRGB image: RGB, or with `alpha` RGBA if it has any transparency.

    Fully transparent pixels are grey, whatever the file hides there. A JPEG file may be decoded at a smaller
    scale, which is faster, as long as both sides stay `at_least`.
    """

    def read(image: Image.Image) -> Image.Image:
        _load(image, source, at_least)
        result = to_srgb(image)
        return _upright(result if alpha else _rgb(result), image)

    return with_image(source, read)


def read_stored(source: ImageSource) -> Image.Image:
    """Upright, in its own mode and with its own values, as a label map needs."""

    def read(image: Image.Image) -> Image.Image:
        _load(image, source)
        return image.copy() if (turn := _turn(image)) is None else image.transpose(turn)

    return with_image(source, read)


@dataclass(frozen=True, eq=False)
class Original:
    """A photo to redraw, with all that its result takes over from it.

    original = Original.read(path)
    write_image(original.result(redraw(original.pixels)), out)
    """

    pixels: Pixels
    """Upright and in sRGB, as `read_image` gives them."""
    alpha: Image.Image | None = None
    gamut: Gamut | None = None
    dpi: tuple[float, float] | None = None
    credits: dict[int, bytes] = field(default_factory=dict)

    @classmethod
    def read(cls, source: ImageSource) -> "Original":
        """Warns of what a result will lack."""

        def read(image: Image.Image) -> tuple["Original", list[str]]:
            _load(image, source)
            further = image.format != "MPO" and getattr(image, "is_animated", False)  # MPO's are previews.
            return cls.of(image), losses_of(image) + ["the other frames or pages"] * further

        original, losses = with_image(source, read)
        warn_of_losses("an image" if isinstance(source, Image.Image) else source, losses)
        return original

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        srgb = _upright(to_srgb(image), image)
        alpha = srgb.getchannel("A") if srgb.mode == "RGBA" else None
        return cls(
            np.asarray(_rgb(srgb)), alpha, _gamut(image, alpha), print_resolution(image), credits_of(image)
        )

    def result(self, redrawn: Pixels) -> Image.Image:
        """The image to save, from sRGB pixels of the photo's size.

        It has the photo's alpha, and in `info` its print resolution, colour profile and credits, which
        `write_image` saves. Pixels that were not redrawn keep their colours, also those beyond sRGB.
        """
        image = self.preview(self.gamut.merge(self.pixels, redrawn) if self.gamut else redrawn)
        if self.gamut:
            image.info["icc_profile"] = self.gamut.profile
        if self.dpi:
            image.info["dpi"] = self.dpi
        if self.credits:
            image.info["credits"] = self.credits
        return image

    def preview(self, redrawn: Pixels) -> Image.Image:
        """For sheets, strips and animations: sRGB pixels of any size, with the photo's alpha and no more."""
        image = Image.fromarray(redrawn)
        if self.alpha:
            image.putalpha(self.alpha.resize(image.size))
        return image


def read_header(path: Path) -> Header | None:
    """Decodes nothing. None if the file cannot be read as an image."""

    def read(image: Image.Image) -> Header:
        if image.format == "GIF":
            note = image.info.get("comment", b"").decode("latin-1")
        elif image.format == "PNG" and "exif" not in image.info:
            note = ""  # Pillow would decode the pixels to look behind them.
        else:
            note = str(exif_value(image, ExifTags.Base.Software))
        stamp = note.removeprefix(_STAMP_PREFIX) if note.startswith(_STAMP_PREFIX) else None
        return Header(image.size, stamp)

    try:
        return with_image(path, read)
    except ZstganError:
        return None


def read_stamp(path: Path) -> str | None:
    """The stamp of `read_header`. The first bytes show that most photos have none, ten times as fast."""
    with suppress(OSError), path.open("rb", buffering=0) as file:
        head = file.read(_HEAD_BYTES)
        # A result's EXIF is short, and starts a JPEG. In a PNG it comes before the pixels.
        would_show = head.startswith(b"\xff\xd8") or (head.startswith(b"\x89PNG") and b"IDAT" in head)
        if would_show and _STAMP_PREFIX.encode() not in head:
            return None
    return header.stamp if (header := read_header(path)) else None


def _load(image: Image.Image, source: ImageSource, at_least: int | None = None) -> None:
    core.check_image_size(image.size)
    if image is source:
        image.load()
    else:
        decode(image, at_least)


def _rgb(image: Image.Image) -> Image.Image:
    return image if image.mode == "RGB" else image.convert("RGB")


def _turn(stored: Image.Image) -> Image.Transpose | None:
    return _TURN_UPRIGHT.get(exif_value(stored, ExifTags.Base.Orientation))


def _upright(image: Image.Image, stored: Image.Image) -> Image.Image:
    """A copy, turned as the EXIF of `stored` asks."""
    result = image.copy() if (turn := _turn(stored)) is None else image.transpose(turn)
    result.info = {}  # The orientation and the profile are spent.
    return result


def _gamut(image: Image.Image, alpha: Image.Image | None) -> Gamut | None:
    profile = image.info.get("icc_profile")
    if not isinstance(profile, bytes) or image.mode not in ("RGB", "RGBA", "P") or ColourSpace.of(image.info):
        return None
    if (distance := distance_from_srgb(profile)) is None:
        return None
    if distance <= _SRGB_WITHIN_LEVELS:
        return Gamut(profile, None)
    stored = np.array(_upright(_rgb(image.convert("RGBA") if image.mode == "P" else image), image))
    if alpha:
        stored[np.asarray(alpha) == 0] = UNDER_TRANSPARENCY
    return Gamut(profile, stored)


def write_image(image: Image.Image, path: Path, stamp: str | None = None) -> None:
    """The suffix names the format. `stamp` goes inside the file, where `read_header` finds it."""
    kind = FORMATS[path.suffix.lower()]
    if kind == "JPEG" and image.mode == "RGBA":
        warn_of_losses(path, ["alpha (laid on white)"])
        info, image = image.info, on_white(image)
        image.info = info
    save_image(image, path, kind, stamp)


def save_image(image: Image.Image, path: Path, kind: str, stamp: str | None, **options: Any) -> None:
    """Saves `image` with the colour profile, print resolution and credits that `Original.result` gave it."""
    options |= {key: image.info[key] for key in ("icc_profile", "dpi") if image.info.get(key)}
    exif = Image.Exif()
    exif.update(image.info.get("credits", {}))
    if stamp and kind == "GIF":
        options["comment"] = _STAMP_PREFIX + stamp
    elif stamp:
        exif[ExifTags.Base.Software] = _STAMP_PREFIX + stamp
    if "dpi" in options:  # WebP and AVIF have no other place for it, and some programs look only here.
        exif[ExifTags.Base.XResolution], exif[ExifTags.Base.YResolution] = options["dpi"]
        exif[ExifTags.Base.ResolutionUnit] = INCH
    if exif:
        # Pillow would read bytes again for these two, and spoil any letter beyond ASCII.
        options["exif"] = exif if kind in ("TIFF", "AVIF") else exif.tobytes()
    if (longest := _LONGEST_SIDES.get(kind)) and max(image.size) > longest:
        raise ZstganError(
            f'Cannot write {path}: a {kind} side has at most {longest} pixels. Use `suffix=".png"`.'
        )
    encoded = io.BytesIO()  # Writing to a file itself, Pillow may not notice that the disk is full.
    image.save(encoded, kind, **_SAVE_OPTIONS.get(kind, {}), **options)
    with replacing(path) as scratch:
        scratch.write_bytes(encoded.getbuffer())


def data_url(image: Image.Image) -> str:
    """The image as a JPEG inside a URL, for HTML."""
    encoded = io.BytesIO()
    on_white(image).save(encoded, "JPEG", quality=92, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getbuffer()).decode()}"


def centre_crop(image: Image.Image, size: int) -> Pixels:
    return core.centre_crop(np.asarray(image), size, threads=1)


def to_signal(pixels: Pixels) -> NDArray[np.float32]:
    """A batch of pixels as the networks take it: [N, 3, H, W], from -1 to 1."""
    return pixels.transpose(0, 3, 1, 2).astype(np.float32) / np.float32(127.5) - np.float32(1)


def to_pixels(signal: NDArray[np.float32]) -> Pixels:
    levels = np.rint((signal.transpose(0, 2, 3, 1) + 1) * 127.5)
    return np.ascontiguousarray(levels.clip(0, 255), dtype=np.uint8)
