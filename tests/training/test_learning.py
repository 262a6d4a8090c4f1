"""What a short run on the drawn set must learn."""

import random

import numpy as np
import pytest

from zstgan import Translator
from zstgan.data.drawn import COLOURS, UNSEEN, draw


def middle_colour(picture):
    middle = np.asarray(picture, dtype=float)[26:38, 26:38].mean(axis=(0, 1))
    return min(COLOURS, key=lambda name: np.linalg.norm(middle - COLOURS[name]))


@pytest.mark.parametrize("target", UNSEEN)
@pytest.mark.parametrize("kind", ["like", "text", "name"])
def test_an_unseen_class_lends_its_colour_and_the_ground_stays(kind, target, trained):
    translator = Translator.load(trained)
    assert target in translator.model.manifest.split.unseen
    colour, shape = target.split()
    chance = random.Random(0)
    given = {"like": draw(colour, shape, 64, chance), "text": f"A {target}.", "name": target}[kind]
    sources = [draw(*other.split(), 64, chance) for other in UNSEEN if other != target]

    for source, result in zip(
        sources, translator.translate(sources, translator.style(**{kind: given})), strict=True
    ):
        assert middle_colour(result) == colour
        change = np.abs(np.asarray(result, dtype=float) - np.asarray(source))
        assert change[:5, :5].mean() < 12
