import io
import re
import resource
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, PngImagePlugin

from zstgan import ZstganError
from zstgan.io.decoding import MOST_FILE_BYTES
from zstgan.io.formats import result_suffix
from zstgan.io.images import (
    Original,
    find_images,
    read_header,
    read_image,
    unread_images_note,
    write_image,
)

GREYS = np.arange(256, dtype=np.uint8).reshape(16, 16)
COLOURS = np.dstack([GREYS, GREYS.T, 255 - GREYS])
TRANSLUCENT = GREYS.clip(min=1)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def png(width, height, depth=8, kind=2, **chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    chunks = {"IHDR": header, **chunks, "IEND": b""}
    bodies = [name.encode() + content for name, content in chunks.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) for body in bodies
    )


def distance(image, expected):
    return np.abs(np.asarray(image, dtype=int) - expected).max()


@pytest.mark.parametrize(
    ("name", "image", "twin"),
    [
        *[(f"rgb.{kind}", Image.fromarray(COLOURS), COLOURS) for kind in ("png", "tif", "bmp", "webp")],
        *[(f"grey.{kind}", Image.fromarray(GREYS), GREYS) for kind in ("png", "tif", "bmp")],
        *[(f"deep.{kind}", Image.fromarray(GREYS * np.uint16(257)), GREYS) for kind in ("png", "tif")],
        ("big-endian.tif", Image.fromarray((GREYS * np.uint16(256) + 128).astype(">u2")), GREYS),
        ("integer.tif", Image.fromarray(GREYS * np.int32(257)), GREYS),
        ("float.tif", Image.fromarray(GREYS / np.float32(255)), GREYS),
        ("bits.png", Image.fromarray(GREYS > 99), (GREYS > 99) * 255),
        ("palette.png", Image.fromarray(COLOURS).quantize(), COLOURS),
        ("alpha.png", Image.fromarray(np.dstack([COLOURS, TRANSLUCENT])), COLOURS),
        ("cmyk.tif", Image.fromarray(COLOURS).convert("CMYK"), COLOURS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_mode_equals_its_rgb_twin(name, image, twin, tmp_path):
    image.save(tmp_path / name, lossless=True)
    for source in (tmp_path / name, image):
        read = read_image(source)
        assert read.mode == "RGB"
        assert distance(read, np.atleast_3d(twin)) == 0


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "a.jpg"), ("L", "a.jpg"), ("LAB", "a.tif"), ("YCbCr", "a.tif")]
)
def test_other_colour_spaces_come_back_as_rgb(mode, name, tmp_path):
    colour = (90, 90, 90) if mode == "L" else (200, 90, 40)
    Image.new("RGB", (16, 16), colour).convert(mode).save(tmp_path / name, compression="tiff_lzw")
    assert distance(read_image(tmp_path / name), colour) <= 3


def test_pngsuite_reads_the_same_interlaced_and_keeps_its_transparency(shared, tmp_path):
    suite = shared / "pictures/pngsuite"
    for interlaced in suite.glob("i*.png"):
        twin = tmp_path / "twin.png"  # Without its gamma, which the interlaced copies lack.
        twin.write_bytes(re.sub(rb"(?s)\0\0\0\x04gAMA.{8}", b"", (suite / interlaced.name[1:]).read_bytes()))
        assert np.array_equal(read_image(interlaced, alpha=True), read_image(twin, alpha=True))
    modes = {path.stem: read_image(path, alpha=True).mode for path in suite.glob("[bf]*.png")}
    assert len(modes) == 30
    for name, mode in modes.items():
        assert mode == ("RGBA" if name.startswith(("ftb", "ftp1", "basn4", "basn6")) else "RGB"), name


@pytest.mark.parametrize(
    ("depth", "kind", "row", "key"),
    [
        (2, 0, "60", "0001"),
        (4, 0, "56", "0005"),
        (16, 0, "12341334", "1234"),
        (16, 2, "1234" * 3 + "3412" * 3, "1234" * 3),
    ],
)
def test_a_transparent_colour_works_at_every_depth(depth, kind, row, key, tmp_path):
    content = png(2, 1, depth, kind, tRNS=bytes.fromhex(key), IDAT=zlib.compress(bytes.fromhex("00" + row)))
    (tmp_path / "a.png").write_bytes(content)
    assert np.asarray(read_image(tmp_path / "a.png", alpha=True))[0, :, 3].tolist() == [0, 255]


def test_phone_photos_come_upright(shared):
    first, *others = (read_image(path).reduce(40) for path in sorted(shared.glob("pictures/exif/*.jpg")))
    assert len(others) == 7
    for other in others:
        assert np.abs(np.asarray(other, dtype=int) - first).mean() < 2


@pytest.mark.parametrize("kind", ["png", "tif", "webp"])
def test_an_image_is_turned_once_only(kind, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(COLOURS[:9]).save(tmp_path / f"a.{kind}", exif=exif, lossless=True)
    for source in (tmp_path / f"a.{kind}", Image.open(tmp_path / f"a.{kind}")):
        assert np.array_equal(read_image(read_image(source)), np.rot90(COLOURS[:9], -1))


def test_a_colour_profile_is_honoured_and_a_damaged_one_is_not(tmp_path):
    red_for_blue = SRGB.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    image = Image.fromarray(np.dstack([COLOURS, TRANSLUCENT]))
    for profile, colours in ((red_for_blue, COLOURS[..., ::-1]), (SRGB, COLOURS), (SRGB[:99], COLOURS)):
        image.save(tmp_path / "a.png", icc_profile=profile)
        once = read_image(tmp_path / "a.png", alpha=True)
        assert distance(read_image(once, alpha=True), np.dstack([colours, TRANSLUCENT])) <= 1


def test_a_jpeg_can_be_decoded_smaller(tmp_path):
    Image.new("RGB", (800, 400)).save(tmp_path / "a.jpg")
    assert read_image(tmp_path / "a.jpg", at_least=90).size == (200, 100)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "damaged"),
        (b"", "damaged"),
        # These hold no pixels, so only a refusal from the header can name a limit.
        (png(20_000, 13_000, IDAT=b""), "at most 250 million"),
        (png(90_000, 90_000, IDAT=b""), "at most 250 million"),
        (png(3300, 100, IDAT=b""), "at most 32 times"),
        (png(16_320, 12_240, depth=1, kind=0, IDAT=b""), "truncated"),  # 200 megapixels are within the limit.
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_file_and_the_cause(content, cause, tmp_path):
    (tmp_path / "photo.jpg").write_bytes(content)
    with pytest.raises(ZstganError, match=rf"photo\.jpg: .*{cause}"):
        read_image(tmp_path / "photo.jpg")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.webp").open("wb") as file:
        file.truncate(MOST_FILE_BYTES + 1)
    with pytest.raises(ZstganError, match="at most 2 GB"):
        read_image(tmp_path / "a.webp")


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF"]), st.randoms(use_true_random=False)
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, kind, rng):
    file = io.BytesIO()
    Image.fromarray(COLOURS).save(file, kind)
    content = bytearray(file.getvalue())
    content[rng.randrange(len(content))] ^= 1 << rng.randrange(8)
    path = tmp_path_factory.getbasetemp() / "damaged.png"
    path.write_bytes(content[: rng.choice([None, rng.randrange(len(content))])])
    try:
        assert read_image(path).mode == "RGB"
    except ZstganError as error:
        assert "damaged.png" in str(error)


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif"])
def test_a_written_image_keeps_its_stamp_and_its_alpha(kind, tmp_path):
    write_image(Image.fromarray(np.dstack([COLOURS, GREYS])), tmp_path / f"a.{kind}", "mark")
    assert read_header(tmp_path / f"a.{kind}") == ((16, 16), "mark")
    read = np.asarray(read_image(tmp_path / f"a.{kind}", alpha=True))
    assert read[0, 0].min() > 240 if kind == "jpg" else np.array_equal(read[..., 3], GREYS)


def test_a_write_that_is_cut_short_leaves_no_file(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_image(Image.fromarray(COLOURS), tmp_path / "a.jpg")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_finding_passes_over_litter_and_follows_links_once(tmp_path):
    litter = [".ipynb_checkpoints/a.jpg", "._a.jpg", "Thumbs.db", "__MACOSX/a.jpg", "notes.txt"]
    for name in [*litter, "A.JPG", "b.jpg/c.heic", "../elsewhere/d.png"]:
        (tmp_path / "top" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "top" / name).touch()
    top = tmp_path / "top"
    (top / "linked").symlink_to(tmp_path / "elsewhere")
    (top / "b.jpg/loop").symlink_to(top)
    assert find_images(top) == [top / name for name in ("A.JPG", "b.jpg/c.heic", "linked/d.png")]


def wide_profile():
    """sRGB's curves on the primaries of Display P3."""
    profile = bytearray(SRGB)
    primaries = {
        b"r": (0.5151, 0.2412, -0.0011),
        b"g": (0.292, 0.6922, 0.0419),
        b"b": (0.1571, 0.0666, 0.7841),
    }
    for name, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", profile, profile.index(name + b"XYZ") + 4)
        struct.pack_into(">3i", profile, offset + 8, *(round(value * 65536) for value in xyz))
    return bytes(profile)


def save_heic(image, path, **options):
    pillow_heif.from_pillow(image).save(path, **options)


@pytest.mark.parametrize(
    ("name", "kind", "result"),
    [
        ("a.avif", "AVIF", ".avif"),
        ("a.gif", "GIF", ".png"),
        ("a.mpo", "MPO", ".jpg"),
        ("a.JPE", "JPEG", ".JPE"),
        ("a.HEIC", "HEIC", ".jpg"),
        ("heic.jpg", "HEIC", ".jpg"),
    ],
)
def test_what_phones_and_browsers_save_is_found_read_and_has_a_result(name, kind, result, tmp_path):
    first, second = (Image.new("RGB", (48, 32), colour) for colour in ((200, 90, 40), "blue"))
    if kind == "HEIC":
        save_heic(first, tmp_path / name)
    else:
        more = {"save_all": True, "append_images": [second]} if kind in ("GIF", "MPO") else {}
        first.save(tmp_path / name, kind, **more)
    (path,) = find_images(tmp_path)
    assert read_header(path) == ((48, 32), None)
    assert distance(read_image(path), (200, 90, 40)) <= 3
    assert result_suffix(path.suffix) == result
    write_image(read_image(path), tmp_path / f"result{result}", "mark")
    assert read_header(tmp_path / f"result{result}").stamp == "mark"


@pytest.mark.parametrize("kind", ["heic", "avif"])
def test_heic_and_avif_are_turned_once_and_keep_their_profile(kind, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.new("RGB", (64, 32), "white")
    image.paste("black", (0, 0, 32, 32))
    save = save_heic if kind == "heic" else Image.Image.save
    save(image, tmp_path / f"a.{kind}", exif=exif.tobytes(), icc_profile=(profile := wide_profile()))
    original = Original.read(tmp_path / f"a.{kind}")
    assert original.pixels.shape == (64, 32, 3)
    assert original.pixels[8, 16].max() < 9 and original.pixels[56, 16].min() > 246
    assert original.result(original.pixels).info["icc_profile"] == profile


def test_other_images_are_named_and_a_raw_file_is_not_taken_for_its_thumbnail(tmp_path):
    for name in ("a.jpg", "notes.txt", "._b.psd"):
        (tmp_path / name).touch()
    assert unread_images_note(tmp_path) is None
    for name in ("b.psd", "c.jxl", "d.svg", "e.NEF"):
        Image.new("RGB", (8, 8)).save(tmp_path / name, "TIFF")
    assert "Skipped 'b.psd', 'c.jxl', 'd.svg', 'e.NEF' in" in unread_images_note(tmp_path)
    with pytest.raises(ZstganError, match=r"e\.NEF: It is camera RAW.*Export"):
        read_image(tmp_path / "e.NEF")


@pytest.mark.parametrize("form", ["RGBA", "LA", "P", "keyed", "wide"])
def test_colour_under_transparent_pixels_is_never_seen(form, tmp_path):
    def read(hidden):
        pixels = np.dstack([COLOURS // 2 + 20, np.full_like(GREYS, 255)])
        pixels[:8] = (*hidden, 0)
        image, options = Image.fromarray(pixels), {}
        if form == "keyed":
            image, options = image.convert("RGB"), {"transparency": hidden}
        elif form == "P":
            image = Image.fromarray(np.uint8(GREYS > 127))
            image.putpalette([*hidden, 10, 200, 30])
            options = {"transparency": 0}
        elif form == "wide":
            options = {"icc_profile": wide_profile()}
        (image.convert("LA") if form == "LA" else image).save(tmp_path / "a.png", **options)
        original = Original.read(tmp_path / "a.png")
        return read_image(tmp_path / "a.png").tobytes(), original.result(original.pixels).tobytes()

    assert read((255, 0, 0)) == read((0, 0, 255))


def test_a_png_is_read_with_its_gamma_as_a_browser_shows_it(tmp_path):
    def read(levels, **chunks):
        notes = PngImagePlugin.PngInfo()
        for name, content in chunks.items():
            notes.add(name.encode(), content)
        Image.fromarray(levels).save(tmp_path / "a.png", pnginfo=notes)
        return read_image(tmp_path / "a.png")

    linear, usual, bright = struct.pack(">I", 100_000), struct.pack(">I", 45455), COLOURS // 2 + 100
    assert distance(read(np.uint8(np.rint(255 * (bright / 255) ** 2.2)), gAMA=linear), bright) <= 1
    assert distance(read(np.uint16(65535 * (GREYS / 255) ** 2.2), gAMA=linear), GREYS[..., None]) <= 1
    assert distance(read(COLOURS, gAMA=usual), COLOURS) == 0
    assert distance(read(COLOURS, gAMA=linear, sRGB=b"\0"), COLOURS) == 0


def test_a_wide_gamut_photo_keeps_what_is_not_redrawn(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = COLOURS.copy()
    stored[:, :8] = (255, 0, 0)  # Far outside sRGB.
    Image.fromarray(stored).save(tmp_path / "a.png", icc_profile=(profile := wide_profile()), exif=exif)
    original, upright = Original.read(tmp_path / "a.png"), np.rot90(stored, -1)
    redrawn = original.pixels.copy()
    redrawn[0], redrawn[1, :, 0] = (40, 160, 90), 254
    write_image(original.result(redrawn), tmp_path / "b.png")
    with Image.open(tmp_path / "b.png") as saved:
        assert saved.info["icc_profile"] == profile
        assert np.array_equal(np.asarray(saved)[2:], upright[2:])
        assert distance(np.asarray(saved)[1], (255, 0, 0)) <= 3  # A faint change makes no seam.
    assert distance(np.asarray(read_image(tmp_path / "b.png"))[0], (40, 160, 90)) <= 3
    assert "icc_profile" not in original.preview(redrawn[:4]).info


@pytest.mark.parametrize("kind", ["jpg", "png", "tif", "webp", "avif"])
def test_a_result_keeps_its_print_resolution_and_profile_in_every_format(kind, tmp_path):
    image = Image.fromarray(np.dstack([COLOURS, GREYS]))
    image.save(tmp_path / "a.png", dpi=(300, 150), icc_profile=(profile := wide_profile()))
    original = Original.read(tmp_path / "a.png")
    write_image(original.result(original.pixels // 2), tmp_path / f"b.{kind}", "mark")
    again = Original.read(tmp_path / f"b.{kind}")
    assert again.dpi == pytest.approx((300, 150), abs=0.1)
    assert again.gamut.profile == profile
    assert (again.alpha is None) == (kind == "jpg")


@pytest.mark.parametrize("late", [False, True])
@pytest.mark.parametrize(
    "chunk",
    [
        {"eXIf": b"\0\x08\0\x01\x01\x12"},
        {"tEXt": b"exif\0b'Exif'"},
        {"zTXt": b"Raw profile type exif\0\0" + zlib.compress(b"\nexif\n4\nnot hex")},
        {"zTXt": b"history\0\0" + zlib.compress(b"x" * 2_000_000)},
        {"iTXt": b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b"x" * 2_000_000)},
    ],
    ids=["headless EXIF", "EXIF as text", "EXIF not in hex", "long text", "long XMP"],
)
def test_metadata_cannot_spoil_a_png(chunk, late, tmp_path):
    pixels = {"IDAT": zlib.compress(b"\0\1\2\3")}
    (tmp_path / "a.png").write_bytes(png(1, 1, **(pixels | chunk if late else chunk | pixels)))
    assert Original.read(tmp_path / "a.png").pixels.tolist() == [[[1, 2, 3]]]
    assert read_header(tmp_path / "a.png") == ((1, 1), None)


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("restart_marker_rows", [0, 1])
def test_a_jpeg_may_lack_its_end_marker_but_no_image_data(progressive, restart_marker_rows, tmp_path):
    path = tmp_path / "a.jpg"
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(48, 32, 3), dtype=np.uint8))
    noise.save(path, progressive=progressive, restart_marker_rows=restart_marker_rows)
    bare, twin = path.read_bytes()[:-2], read_image(path)
    for trailer in (b"", b"\xff", b"\0\0 a maker's notes \xff\x13\xff\xe1\xff\xff"):
        path.write_bytes(bare + trailer)
        assert np.array_equal(read_image(path), twin)
    last_marker = bare.rindex(b"\xff\xd1" if restart_marker_rows else b"\xff\xda")
    for cut in (len(bare) - 8, len(bare) * 3 // 4, last_marker, last_marker + 1):
        path.write_bytes(bare[:cut])
        with pytest.raises(ZstganError, match=r"a\.jpg"):
            read_image(path)


@pytest.mark.filterwarnings("error")
def test_pillow_is_left_as_the_program_set_it(tmp_path, monkeypatch):
    for kind in ("png", "tif"):
        Image.fromarray(COLOURS).save(tmp_path / f"a.{kind}")
    save_heic(Image.fromarray(COLOURS), tmp_path / "a.heic")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert [read_image(path).size for path in find_images(tmp_path)] == [(16, 16)] * 3
    assert Image.MAX_IMAGE_PIXELS == 100
    assert "HEIF" not in Image.OPEN
