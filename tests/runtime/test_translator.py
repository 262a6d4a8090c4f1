from collections import Counter
from functools import partial

import numpy as np
import pytest
from PIL import Image

from zstgan import Translator, ZstganError, _core
from zstgan.training import train


@pytest.fixture(scope="module")
def translator(trained):
    return Translator.load(trained)


def test_pictures_of_mixed_shapes_come_back_in_order_at_their_size(translator, drawn):
    square = Image.open(drawn / "red star/000.png")
    pictures = [square, square.resize((409, 301)), square.rotate(90), square.resize((3, 3))]
    style = translator.style(name="blue disc")
    for picture, result in zip(pictures, translator.translate(pictures, style), strict=True):
        [alone] = translator.translate(picture, style)
        assert result.size == picture.size
        assert np.abs(np.asarray(result, dtype=int) - alone).max() <= 1


def test_a_seed_varies_a_description(translator):
    typical, first, again = (translator.style(text="a red disc", seed=seed).vector for seed in (None, 1, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, typical)


def test_attributes_match_by_name(paper_model, tmp_path):
    translator = Translator.load(paper_model)
    table = tmp_path / "target.csv"
    table.write_text("class,star,square,disc,purple,white,blue,yellow,red\nmine,1,0,0,0,0,0,0,1\n")
    np.testing.assert_allclose(
        translator.style(attributes=table).vector, translator.style(name="red star").vector, atol=1e-5
    )


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ({}, "exactly one"),
        ({"text": "red", "name": "red star"}, "exactly one"),
        ({"text": " ?! "}, "no words"),
        ({"attributes": [1.0]}, "trained with attributes"),
        ({"name": "red stra"}, "nearest are: red star"),
        ({"like": "nowhere.png"}, "nowhere.png"),
    ],
)
def test_a_bad_target_is_explained(target, cause, translator):
    with pytest.raises(ZstganError, match=cause):
        translator.style(**target)


def test_a_style_of_another_model_is_refused(translator, paper_model, drawn):
    with pytest.raises(ZstganError, match="another model"):
        translator.translate(drawn / "red star/000.png", Translator.load(paper_model).style(name="red star"))


def test_training_and_translation_call_the_core_by_default(drawn, tiny, tmp_path, monkeypatch):
    calls = Counter()
    kernels = [
        "instance_norm_forward",
        "instance_norm_backward",
        "norm_penalty_forward",
        "norm_penalty_backward",
    ]

    def counted(name, kernel, **arguments):
        calls[name] += 1
        return kernel(**arguments)

    for name in kernels:
        monkeypatch.setattr(_core, name, partial(counted, name, getattr(_core, name)))

    train(drawn, tmp_path, recipe=tiny["edge"], descriptions="attributes")
    assert set(calls) == set(kernels)
    calls.clear()
    translator = Translator.load(tmp_path, backend="torch")
    translator.translate(drawn / "red star/000.png", translator.style(name="blue disc"))
    assert set(calls) == {"instance_norm_forward"}
