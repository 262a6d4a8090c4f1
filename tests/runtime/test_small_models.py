"""Format 1 models give what they gave. The figures were recorded with the release that wrote them."""

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.io.images import read_header

PHOTO = Image.fromarray(load_sample_image("flower.jpg"))


@pytest.mark.parametrize(
    ("target", "options", "expected"),
    [
        ({"name": "rose"}, {}, [1, 80, 80, 200, 75, 50, 193, 114, 74, 4, 57, 59]),
        ({"text": "yellow petals"}, {"size": 160}, [1, 80, 80, 177, 148, 13, 171, 156, 13, 4, 57, 59]),
        (
            {"like": PHOTO.rotate(90).getchannel("R")},
            {"strength": 0.7},
            [1, 80, 80, 200, 175, 163, 180, 161, 149, 4, 57, 59],
        ),
    ],
)
def test_pixels(target, options, expected):
    translator = Translator.load("flowers-small", device="cpu")
    assert translator.model.manifest.format_version == 1
    [result] = translator.translate(PHOTO, translator.style(**target), **options)
    middle_row = np.asarray(result.resize((4, 3), Image.Resampling.BOX))[1]
    np.testing.assert_allclose(middle_row.ravel().astype(int), expected, atol=1)


def test_their_earlier_results_are_still_up_to_date(cli, tmp_path):
    Image.new("RGB", (40, 30), "red").save("a.bmp")
    cli("translate", "a.bmp", "--model", "flowers-small", "--class", "rose")
    assert read_header(tmp_path / "translated/a.png").stamp == "bf397a6fd740659f7dd0e868"
