"""Colour that is given by nclx, cICP or cHRM."""

import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin

from zstgan.errors import ZstganWarning
from zstgan.io.images import Original, read_image

PQ, HLG = 16, 18
COLOURS = np.array([[200, 90, 40], [40, 160, 90], [60, 80, 220], [128, 128, 128]])
LIGHT = ((COLOURS / 255 + 0.055) / 1.055) ** 2.4
# From ITU-R BT.2087 and SMPTE RP 177.
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
IN_P3 = 1.055 * (LIGHT @ TO_P3.T) ** (1 / 2.4) - 0.055


def hdr_signal(light, transfer):
    """With white at 203 cd/m², as in ITU-R BT.2408."""
    nits = 203 * light @ TO_BT2020.T
    if transfer == PQ:
        power = (nits / 10_000) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000)[:, None] ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(min=1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def patches(signal, kind=np.uint8):
    return np.rint(signal * np.iinfo(kind).max).astype(kind)[None].repeat(32, 0).repeat(32, 1)


def save_png(path, signal, **chunks):
    notes = PngImagePlugin.PngInfo()
    for name, content in chunks.items():
        notes.add(name.encode(), content)
    Image.fromarray(patches(signal)).save(path, pnginfo=notes)


def save(path, signal, primaries, transfer):
    if path.suffix == ".png":
        save_png(path, signal, cICP=bytes([primaries, transfer, 0, 1]))
    elif path.suffix == ".avif":
        Image.fromarray(patches(signal)).save(path, quality=100, subsampling="4:4:4")
        content = bytearray(path.read_bytes())
        struct.pack_into(">HH", content, content.index(b"nclx") + 4, primaries, transfer)
        path.write_bytes(content)
    else:
        deep = patches(signal, np.uint16)
        tags = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 9}
        image = pillow_heif.from_bytes("RGB;16", deep.shape[1::-1], deep.tobytes())
        image.save(path, quality=-1, chroma=420, save_nclx_profile=True, full_range_flag=1, **tags)


def shown(path):
    return np.asarray(read_image(path), int)[16, 16::32]


@pytest.mark.parametrize(("kind", "levels"), [("hif", 2), ("png", 5), ("avif", 8)])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_looks_as_on_an_sdr_screen(kind, levels, transfer, tmp_path):
    """One step of 8-bit PQ is up to four of sRGB, and AVIF rounds twice."""
    save(path := tmp_path / f"a.{kind}", hdr_signal(LIGHT, transfer), 9, transfer)
    assert np.abs(shown(path) - COLOURS).max() <= levels
    with pytest.warns(ZstganWarning, match="HDR"):
        Original.read(path)


def test_highlights_are_rolled_off_and_not_clipped(tmp_path):
    greys = np.array([0.216, 1, 2, 4])[:, None].repeat(3, 1)
    save(tmp_path / "a.png", hdr_signal(greys, PQ), 9, PQ)
    middle, *bright = shown(tmp_path / "a.png")[:, 1]
    assert middle == pytest.approx(128, abs=2) and 215 < bright[0] < bright[1] < bright[2] == 255


@pytest.mark.parametrize("kind", ["heic", "png", "avif"])
def test_display_p3_is_applied(kind, tmp_path):
    save(tmp_path / f"a.{kind}", IN_P3, 12, 13)
    assert np.abs(shown(tmp_path / f"a.{kind}") - COLOURS).max() <= 3


def test_the_chromaticities_of_a_png_are_applied(tmp_path):
    p3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
    save_png(tmp_path / "a.png", IN_P3, cHRM=p3)
    assert np.abs(shown(tmp_path / "a.png") - COLOURS).max() <= 2
