"""Which files are images, going by their names, and what their results are saved as."""

FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif", ".jif"), "JPEG"),
    ".png": "PNG",
    ".webp": "WEBP",
    ".avif": "AVIF",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".bmp": "BMP",
}
"""The formats that `write_image` writes, by suffix."""

_SAVED_AS = {
    **dict.fromkeys((".heic", ".heif", ".hif", ".mpo"), ".jpg"),
    # GIF has too few colours. BMP, as Pillow writes it, has no place for alpha or for a stamp.
    **dict.fromkeys((".gif", ".apng", ".bmp"), ".png"),
}
SUFFIXES = frozenset({*FORMATS, *_SAVED_AS})
"""The suffixes of the images that can be read."""
READ_KINDS = "JPEG, PNG, WebP, AVIF, HEIC, GIF, TIFF or BMP"

_UNREAD = {
    "camera RAW": "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 "
    "srf srw x3f",
    "JPEG XL": "jxl",
    "JPEG 2000": "jp2 j2k jpf jpx",
    "JPEG XR": "jxr wdp",
    "Photoshop": "psd psb",
    "an editor's own format": "xcf kra ora afphoto procreate",
    "a vector drawing": "svg svgz eps ai emf wmf",
    "high dynamic range": "exr hdr",
    "an icon": "ico icns",
    "Netpbm": "pbm pgm ppm pnm pam pfm",
    "a texture": "tga dds ktx ktx2",
    "PCX": "pcx",
    "QOI": "qoi",
    "DICOM": "dcm",
}
_UNREAD_KINDS = {f".{suffix}": kind for kind, suffixes in _UNREAD.items() for suffix in suffixes.split()}


def result_suffix(suffix: str) -> str:
    """The suffix of a photo's result: its own, or JPEG for HEIC and MPO, or else PNG."""
    return _SAVED_AS.get(suffix.lower(), suffix if suffix.lower() in FORMATS else ".png")


def why_unread(suffix: str) -> str | None:
    """For a kind of image that is not read, the cause and the fix. None for any other file."""
    kind = _UNREAD_KINDS.get(suffix.lower())
    return kind and f"it is {kind}, which zstgan does not read. Export it as JPEG or PNG"
