import io
import resource
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms

from zstgan import ZstganError
from zstgan.pictures import MOST_FILE_BYTES, find_pictures, read_header, read_picture, write_picture

GREYS = np.arange(256, dtype=np.uint8).reshape(16, 16)
COLOURS = np.dstack([GREYS, GREYS.T, 255 - GREYS])


def png(width, height, depth=8, kind=2, **chunks):
    header = struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, 0)
    chunks = {"IHDR": header, **chunks, "IEND": b""}
    bodies = [name.encode() + content for name, content in chunks.items()]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body)) for body in bodies
    )


def distance(picture, expected):
    return np.abs(np.asarray(picture, dtype=int) - expected).max()


@pytest.mark.parametrize(
    ("name", "picture", "twin"),
    [
        *[(f"rgb.{kind}", Image.fromarray(COLOURS), COLOURS) for kind in ("png", "tif", "bmp", "webp")],
        *[(f"grey.{kind}", Image.fromarray(GREYS), GREYS) for kind in ("png", "tif", "bmp")],
        *[(f"deep.{kind}", Image.fromarray(GREYS * np.uint16(257)), GREYS) for kind in ("png", "tif")],
        ("big-endian.tif", Image.fromarray((GREYS * np.uint16(256) + 128).astype(">u2")), GREYS),
        ("integer.tif", Image.fromarray(GREYS * np.int32(257)), GREYS),
        ("float.tif", Image.fromarray(GREYS / np.float32(255)), GREYS),
        ("bits.png", Image.fromarray(GREYS > 99), (GREYS > 99) * 255),
        ("palette.png", Image.fromarray(COLOURS).quantize(), COLOURS),
        ("alpha.png", Image.fromarray(np.dstack([COLOURS, GREYS])), COLOURS),
        ("cmyk.tif", Image.fromarray(COLOURS).convert("CMYK"), COLOURS),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_mode_equals_its_rgb_twin(name, picture, twin, tmp_path):
    picture.save(tmp_path / name, lossless=True)
    for source in (tmp_path / name, picture):
        read = read_picture(source)
        assert read.mode == "RGB"
        assert distance(read, np.atleast_3d(twin)) == 0


@pytest.mark.parametrize(
    ("mode", "name"), [("CMYK", "a.jpg"), ("L", "a.jpg"), ("LAB", "a.tif"), ("YCbCr", "a.tif")]
)
def test_other_colour_spaces_come_back_as_rgb(mode, name, tmp_path):
    colour = (90, 90, 90) if mode == "L" else (200, 90, 40)
    Image.new("RGB", (16, 16), colour).convert(mode).save(tmp_path / name, compression="tiff_lzw")
    assert distance(read_picture(tmp_path / name), colour) <= 3


def test_pngsuite_reads_the_same_interlaced_and_keeps_its_transparency(shared):
    suite = shared / "pictures/pngsuite"
    for interlaced in suite.glob("i*.png"):
        twin = suite / interlaced.name[1:]
        assert np.array_equal(read_picture(interlaced, alpha=True), read_picture(twin, alpha=True))
    modes = {path.stem: read_picture(path, alpha=True).mode for path in suite.glob("[bf]*.png")}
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
    assert np.asarray(read_picture(tmp_path / "a.png", alpha=True))[0, :, 3].tolist() == [0, 255]


def test_phone_photos_come_upright(shared):
    first, *others = (read_picture(path).reduce(40) for path in sorted(shared.glob("pictures/exif/*.jpg")))
    assert len(others) == 7
    for other in others:
        assert np.abs(np.asarray(other, dtype=int) - first).mean() < 2


@pytest.mark.parametrize("kind", ["png", "tif", "webp"])
def test_a_picture_is_turned_once_only(kind, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(COLOURS[:9]).save(tmp_path / f"a.{kind}", exif=exif, lossless=True)
    for source in (tmp_path / f"a.{kind}", Image.open(tmp_path / f"a.{kind}")):
        assert np.array_equal(read_picture(read_picture(source)), np.rot90(COLOURS[:9], -1))


def test_a_colour_profile_is_honoured_and_a_damaged_one_is_not(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    picture = Image.fromarray(np.dstack([COLOURS, GREYS]))
    for profile, colours in ((red_for_blue, COLOURS[..., ::-1]), (srgb, COLOURS), (srgb[:99], COLOURS)):
        picture.save(tmp_path / "a.png", icc_profile=profile)
        once = read_picture(tmp_path / "a.png", alpha=True)
        assert distance(read_picture(once, alpha=True), np.dstack([colours, GREYS])) <= 1


def test_a_jpeg_can_be_decoded_smaller(tmp_path):
    Image.new("RGB", (800, 400)).save(tmp_path / "a.jpg")
    assert read_picture(tmp_path / "a.jpg", at_least=90).size == (200, 100)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC"),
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
        read_picture(tmp_path / "photo.jpg")


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.webp").open("wb") as file:
        file.truncate(MOST_FILE_BYTES + 1)
    with pytest.raises(ZstganError, match="at most 2 GB"):
        read_picture(tmp_path / "a.webp")


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "BMP"]), st.randoms(use_true_random=False))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, kind, chance):
    file = io.BytesIO()
    Image.fromarray(COLOURS).save(file, kind)
    content = bytearray(file.getvalue())
    content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
    path = tmp_path_factory.getbasetemp() / "damaged.png"
    path.write_bytes(content[: chance.choice([None, chance.randrange(len(content))])])
    try:
        assert read_picture(path).mode == "RGB"
    except ZstganError as error:
        assert "damaged.png" in str(error)


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "tif"])
def test_a_written_picture_keeps_its_stamp_and_its_alpha(kind, tmp_path):
    write_picture(Image.fromarray(np.dstack([COLOURS, GREYS])), tmp_path / f"a.{kind}", "mark")
    assert read_header(tmp_path / f"a.{kind}") == ((16, 16), "mark")
    read = np.asarray(read_picture(tmp_path / f"a.{kind}", alpha=True))
    assert read[0, 0].min() > 240 if kind == "jpg" else np.array_equal(read[..., 3], GREYS)


def test_a_write_that_is_cut_short_leaves_no_file(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            write_picture(Image.fromarray(COLOURS), tmp_path / "a.jpg")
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
    assert find_pictures(top) == [top / name for name in ("A.JPG", "b.jpg/c.heic", "linked/d.png")]
