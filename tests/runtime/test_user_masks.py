"""Masks as editors and labelling tools save them."""

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.runtime import masks

PHOTO = Image.fromarray(load_sample_image("flower.jpg")).resize((160, 120))
LABELS = np.zeros((120, 160), np.uint8)
LABELS[30:90, 20:80], LABELS[30:90, 80:140] = 1, 2  # They touch.
WHITE = (LABELS > 0) * np.uint8(255)
VOC = [0, 0, 0, 128, 0, 0, 0, 128, 0, *[9] * 756, 224, 224, 192]


def indexed(labels, palette=VOC, **info):
    image = Image.fromarray(labels)
    image.putpalette(palette)
    image.info.update(info)
    return image


def with_alpha(colours, alpha):
    image = colours.convert("RGB")
    image.putalpha(Image.fromarray(alpha))
    return image


def outlined():
    labels = LABELS.copy()
    labels[28:30] = 255
    return indexed(labels)


MASKS = {
    "a cut-out": with_alpha(PHOTO, WHITE),
    "a grey cut-out": with_alpha(PHOTO, WHITE).convert("LA"),
    "a cut-out with a palette": with_alpha(PHOTO, WHITE).quantize(),
    "a black brush on a clear layer": with_alpha(Image.new("L", PHOTO.size), WHITE),
    "white on black, with a clear edge": with_alpha(
        Image.fromarray(WHITE), np.pad(np.full((110, 150), 255, np.uint8), 5)
    ),
    "ones and zeros": Image.fromarray(WHITE // 255),
}
LABEL_MAPS = {
    "VOC": outlined(),
    "VOC as RGB": outlined().convert("RGB"),
    "a clear background": indexed(LABELS, [255, 255, 255, *VOC[3:]], transparency=0),
    "a white background": indexed(LABELS, [255, 255, 255, *VOC[3:]]),
    "a reordered palette": indexed(2 - LABELS, [0, 128, 0, 128, 0, 0, 0, 0, 0]),
    "numbers": Image.fromarray(LABELS),
    "deep numbers": Image.fromarray(LABELS.astype(np.uint16)),
}


@pytest.mark.parametrize("form", MASKS)
def test_a_mask_marks_what_it_shows(form, tmp_path):
    MASKS[form].save(tmp_path / "mask.png")
    assert np.abs(masks.read_mask(tmp_path / "mask.png").astype(int) - WHITE).max() <= 1


@pytest.mark.parametrize("form", LABEL_MAPS)
def test_each_label_is_an_instance(form, tmp_path):
    LABEL_MAPS[form].save(tmp_path / "mask.png")
    read = {mask.tobytes() for mask in masks.read_masks(tmp_path / "mask.png")}
    assert read == {((label == LABELS) * np.uint8(255)).tobytes() for label in (1, 2)}


def test_a_soft_mask_stays_soft_in_a_palette():
    soft = np.tile(np.arange(0, 256, 16, dtype=np.uint8), (16, 1))
    assert np.array_equal(masks.read_mask(Image.fromarray(soft).convert("RGB").quantize()), soft)


def test_labels_that_touch_are_redrawn_as_each_is_alone():
    translator = Translator.load("flowers")
    style = translator.style(name="sunflower")
    [both] = translator.translate(PHOTO, style, mask=indexed(LABELS))
    for label in (1, 2):
        inside = label == LABELS
        [alone] = translator.translate(PHOTO, style, mask=inside)
        assert np.abs(np.asarray(alone, int) - PHOTO)[inside].mean() > 10
        assert np.array_equal(np.asarray(both)[inside], np.asarray(alone)[inside])
