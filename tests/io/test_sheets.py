import shutil
import subprocess
import warnings

import numpy as np
import pytest
from PIL import Image

from zstgan.errors import ZstganWarning
from zstgan.io.sheets import sheet

TILE = Image.new("RGB", (96, 8), "white")


def drawn(label):
    return sheet([TILE], 1, [label]).tobytes()


@pytest.mark.parametrize("letters", ["ëéñß", "łşğőằ", "άβїђ", "蓝鸟鳥玫瑰", "バラ장미"])
def test_each_letter_has_a_shape_of_its_own_if_the_system_has_a_font(letters):
    pattern = ":charset=" + " ".join(f"{ord(letter):x}" for letter in letters)
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", pattern])):
        pytest.skip("The system has no font with these letters")
    assert len({drawn(letter) for letter in [*letters, "\u0378", ""]}) == len(letters) + 2


def test_with_no_system_fonts_plain_labels_are_drawn_and_others_are_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with warnings.catch_warnings(action="error"):
        assert drawn("Rose, no. 3 (pink)") != drawn("")
    with pytest.warns(ZstganWarning, match="'向日葵' cannot be drawn"):
        drawn("向日葵")


def test_a_name_from_a_mac_looks_the_same():
    assert drawn("Zoe\u0308") == drawn("Zoë")


@pytest.mark.parametrize(
    "label", ["蓝色的花" * 20, "W" * 60, "a bird with\na long name " * 9, "caf\udce9 " * 30]
)
def test_a_long_label_stays_under_its_own_tile(label):
    page = np.asarray(sheet([TILE, TILE], 2, [label, ""]))
    assert page[:, 98:].min() == 255
    assert page[10:26].min() < 128 and page[26:].min() < 128
