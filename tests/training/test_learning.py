"""What a short run on the drawn set must learn."""

import random

import numpy as np
import pytest
import torch

from zstgan import Translator
from zstgan.data.drawn import COLOURS, UNSEEN, draw
from zstgan.io.images import to_signal
from zstgan.model.locate import open_model
from zstgan.nets.weights import load_visual_encoder


def middle_colour(image):
    middle = np.asarray(image, dtype=float)[26:38, 26:38].mean(axis=(0, 1))
    return min(COLOURS, key=lambda name: np.linalg.norm(middle - COLOURS[name]))


@pytest.mark.parametrize("target", UNSEEN)
@pytest.mark.parametrize("kind", ["like", "text", "name"])
def test_an_unseen_class_lends_its_colour_and_the_ground_stays(kind, target, trained):
    translator = Translator.load(trained)
    assert target in translator.model.manifest.split.unseen
    colour, shape = target.split()
    rng = random.Random(0)
    given = {"like": draw(colour, shape, 64, rng), "text": f"This {shape} is {colour}.", "name": target}[kind]
    sources = [draw(*other.split(), 64, rng) for other in UNSEEN if other != target]

    for source, result in zip(
        sources, translator.translate(sources, translator.style(**{kind: given})), strict=True
    ):
        assert middle_colour(result) == colour
        change = np.abs(np.asarray(result, dtype=float) - np.asarray(source))
        assert change[:5, :5].mean() < 12


def test_a_seed_moves_a_description_but_keeps_its_class(trained):
    translator = Translator.load(trained)
    typical = {name: translator.styles.caption(f"a {name}").vector for name in UNSEEN}
    for seed in range(5):
        varied = translator.styles.caption(f"a {UNSEEN[0]}", seed).vector
        distances = [np.linalg.norm(varied - typical[name]) for name in UNSEEN]
        assert 0.05 * min(distances[1:]) < distances[0] < min(distances[1:])


def test_the_foreground_head_tells_a_shape_from_its_ground(trained):
    encoder, rng = load_visual_encoder(open_model(trained)), random.Random(0)
    pixels = np.stack([draw(*name.split(), 64, rng) for name in UNSEEN])
    subjects = encoder.subject(encoder.maps(torch.from_numpy(to_signal(pixels))))[:, 0] > 0.5
    shapes = torch.from_numpy(pixels[:, 2::4, 2::4].max(axis=3) > 150)
    assert (subjects & shapes).sum() / (subjects | shapes).sum() > 0.7
