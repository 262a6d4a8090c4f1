"""A new drawing that is shown much enlarged gets detail at the photo's scale."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import binary_erosion, gaussian_filter
from sklearn.datasets import load_sample_image

from zstgan import Translator


@pytest.fixture(scope="module")
def flowers():
    return Translator.load("flowers", device="cpu")


@pytest.mark.parametrize("scale", [3, 5])
def test_a_photo_is_sharper_than_a_clips_frame_and_has_the_same_look(flowers, scale):
    photo = Image.fromarray(load_sample_image("flower.jpg")[60:380, 140:490])
    photo = photo.resize((scale * photo.width, scale * photo.height), Image.Resampling.LANCZOS)
    inside = binary_erosion(np.asarray(flowers.find(photo)[0].mask) > 128, iterations=20)
    style = flowers.style(name="sunflower")
    [still] = flowers.translate(photo, style)
    still, frame = (
        np.asarray(x, float).mean(axis=2) for x in (still, flowers.stream(style).translate(np.asarray(photo)))
    )
    fine = [(x - gaussian_filter(x, 1))[inside].std() for x in (still, frame)]
    assert fine[0] > 1.3 * fine[1]
    assert np.abs(gaussian_filter(still - frame, 3 * scale))[inside].mean() < 2
