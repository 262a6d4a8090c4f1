"""What a result keeps of its photo's metadata, and the losses that are named."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base

SMALL = ("--class", "rose", "--model", "flowers-small", "--size", 32)
PHOTO = Image.new("RGB", (32, 32), (200, 90, 40))


@pytest.mark.parametrize("kind", ["jpg", "png", "webp", "avif", "tif"])
def test_artist_and_copyright_are_kept_and_place_and_serial_numbers_are_not(cli, kind):
    artist, notice = "Zoë Müller".encode(), "© 2024 Zoë".encode()
    exif = Image.Exif()
    exif.update({Base.Artist: artist, Base.Copyright: notice})
    exif.get_ifd(IFD.GPSInfo)[18] = "secret place"
    exif.get_ifd(IFD.Exif)[Base.BodySerialNumber] = "secret number"
    PHOTO.save("a.jpg", exif=exif)
    ending = cli("translate", "a.jpg", *SMALL, "--out", f"b.{kind}")
    assert ending.returncode == 0 and "Not kept" not in ending.stdout
    with Image.open(f"b.{kind}") as result:
        tags = result.getexif()
        assert [tags[tag].encode("latin-1") for tag in (Base.Artist, Base.Copyright)] == [artist, notice]
        assert IFD.GPSInfo not in tags and b"secret" not in Path(f"b.{kind}").read_bytes()
    assert "there already" in cli("translate", "a.jpg", *SMALL, "--out", f"b.{kind}").stdout


@pytest.mark.parametrize(
    ("name", "image", "options", "loss"),
    [
        ("a.png", Image.fromarray(np.full((32, 32), 30000, np.uint16)), {}, "depth of 16 bits"),
        ("a.tif", Image.fromarray(np.full((32, 32), 30000, np.uint16)), {}, "depth of 16 bits"),
        ("a.tif", PHOTO, {"save_all": True, "append_images": [PHOTO]}, "other frames or pages"),
        ("a.gif", PHOTO, {"save_all": True, "append_images": [PHOTO.rotate(45)]}, "other frames or pages"),
        ("a.jpg", PHOTO.convert("CMYK"), {}, "colour space"),
        ("a.jpg", PHOTO, {"xmp": b'<rdf:Description hdrgm:Version="1.0"/>'}, "gain map"),
        ("a.png", Image.new("RGBA", (32, 32), (200, 90, 40, 128)), {}, "alpha"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_loss_is_named(cli, name, image, options, loss):
    image.save(name, **options)
    ending = cli("translate", name, *SMALL, "--out", "b.jpg")
    assert ending.returncode == 0 and ending.stdout.count(loss) == 1
