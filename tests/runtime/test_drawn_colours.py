"""The colour that a sentence names is the colour in the result."""

from functools import cache

import numpy as np
import pytest
from coloraide import Color
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.model.vocabulary import colour_names

load = cache(lambda model: Translator.load(model, device="cpu"))


@pytest.fixture
def photo(model, request):
    if model == "flowers":
        return Image.fromarray(load_sample_image("flower.jpg"))
    images = request.getfixturevalue("shared") / "data/cub200/CUB_200_2011/images"
    return Image.open(min(images.glob("*Cardinal/*.jpg")))


@pytest.mark.parametrize("model", ["flowers", "birds"])
@pytest.mark.parametrize(
    "name", ["burgundy", "white", "black", "lavender", "teal", "mustard", "navy", "peach", "#1e90ff", "#3a5"]
)
def test_the_subjects_median_is_within_a_ciede2000_of_8(model, photo, name):
    translator = load(model)
    [result] = translator.translate(photo, translator.style(text=name), keep=1)
    inside = np.asarray(translator.find(photo)[0].mask) > 128
    median = Color("srgb", (np.median(np.asarray(result)[inside], axis=0) / 255).tolist())
    assert median.delta_e(colour_names().get(name, name), method="2000") <= 8


@pytest.mark.parametrize("model", ["flowers"])
@pytest.mark.parametrize("sentence", ["change the orange flower to blue", "blue\N{NO-BREAK SPACE}petals"])
def test_little_of_the_old_colour_is_left(model, photo, sentence):
    translator = load(model)
    [result] = translator.translate(photo, translator.style(text=sentence))
    red, _, blue = np.asarray(result)[np.asarray(translator.find(photo)[0].mask) > 128].T
    assert (blue > red).mean() > 0.9


@pytest.mark.parametrize("model", ["birds"])
def test_an_albino_has_white_wings(model, photo):
    translator = load(model)
    style = translator.style(text="all white, like an albino")
    whole, wings = (np.asarray(translator.translate(photo, style, part=part)[0]) for part in ((), "wings"))
    assert np.median(whole[(wings != np.asarray(photo)).any(axis=2)], axis=0).min() > 190
