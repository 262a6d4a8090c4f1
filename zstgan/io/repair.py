"""Repairs faults in image files that viewers accept and Pillow refuses."""

import io
import re
import struct
from itertools import product

from PIL.JpegImagePlugin import JpegImageFile

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_TEXT = (b"tEXt", b"zTXt", b"iTXt")
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Not a stuffed byte, a restart or padding.
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"
_COEFFICIENTS = 64
# Unlike the zeros that a decoder assumes, and with every restart marker that it may be waiting for.
_NOISE = b"".join(b"\xb6\xdb\x6d" * 64 + bytes([0xFF, restart]) for restart in range(0xD0, 0xD8)) * 2


def png_without_text(content: bytes) -> bytes | None:
    """Pillow refuses a PNG whose text, such as an editor's history, is long or damaged. None if no PNG."""
    if not content.startswith(_PNG_SIGNATURE):
        return None
    kept, start = [_PNG_SIGNATURE], len(_PNG_SIGNATURE)
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        end = len(content) if kind == b"IEND" or not kind.isalpha() else start + length + 12
        if kind not in _PNG_TEXT:
            kept.append(content[start:end])
        start = end
    return b"".join(kept)


def jpeg_with_end_marker(content: bytes) -> bytes | None:
    """Adds a JPEG's missing end marker. None if it is no JPEG, or if image data is missing too."""
    if not content.startswith(b"\xff\xd8\xff") or (end := _end_of_scans(content)) is None:
        return None
    # A decoder makes up what is missing from whatever follows, so only whole data gives one image twice.
    plain, noisy = (content[:end].rstrip(b"\xff") + filler + _END_OF_IMAGE for filler in (b"", _NOISE))
    same = JpegImageFile(io.BytesIO(plain)).tobytes() == JpegImageFile(io.BytesIO(noisy)).tobytes()
    return plain if same else None


def _end_of_scans(content: bytes) -> int | None:
    """Where the scan ends that brings the last bit of the last coefficient. None if there is no such scan."""
    header = JpegImageFile(io.BytesIO(content))
    finished: set[tuple[int, int]] = set()
    position = 2
    while len(finished) < header.layers * _COEFFICIENTS:
        if (marker := _JPEG_MARKER.search(content, position)) is None:
            return None
        position = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        scan = content[marker.end() + 3 : position]
        if marker[0] == _START_OF_SCAN and len(scan) > 3:
            first, last, bits = scan[-3:] if "progressive" in header.info else (0, _COEFFICIENTS - 1, 0)
            if bits & 0xF == 0:
                finished.update(product(scan[:-3:2], range(first, last + 1)))
    following = _JPEG_MARKER.search(content, position)
    return following.start() if following else len(content)
