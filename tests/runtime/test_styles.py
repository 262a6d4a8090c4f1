import numpy as np
import pytest

from zstgan import Translator
from zstgan.names import Names


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("An Arctic tern.", "014.Arctic_Tern"),
        ("the fairy", "The Fairy"),
        ("a fairy", "fairy"),
        ("a rosa sp.", "Rosa sp."),
        ("a white arctic tern", None),
        ("a", None),
        ("", None),
    ],
)
def test_a_sentence_may_just_name_a_class(sentence, name):
    assert Names(["014.Arctic_Tern", "The Fairy", "fairy", "Rosa sp."]).named_by(sentence) == name


def test_a_named_class_gives_its_stored_style_which_a_seed_varies():
    translator = Translator.load("flowers", device="cpu")
    stored = translator.style(name="sunflower")
    typical, seeded = (translator.style(text="A sunflower.", seed=seed) for seed in (None, 3))
    assert np.array_equal(typical.vector, stored.vector)
    assert np.array_equal(seeded.vector, translator.styles.varied(stored, 3).vector)
    assert not np.array_equal(seeded.vector, stored.vector)


def test_a_name_may_come_from_a_file_that_is_not_utf8():
    assert Names(["R\udcf6d_ros"]).find("r\udcf6d ros") == "R\udcf6d_ros"
