"""What a model learns of words from its captions."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from zstgan.config import PRESETS
from zstgan.model.folder import ModelFolder
from zstgan.model.vocabulary import Vocabulary, colour_names
from zstgan.native import core
from zstgan.training.outputs.vocabulary import learn_vocabulary

COLOURS = {"red": (1, 0, 0), "green": (0, 1, 0), "blue": (0, 0, 1), "white": (1, 1, 1), "black": (0, 0, 0)}


def learnt(captions, preset="small", styles=None):
    """`captions` has a class and a caption for each image."""
    items = [SimpleNamespace(class_name=name, captions=(caption,)) for name, caption in captions]
    return learn_vocabulary(items, PRESETS[preset].architecture, styles)


def reader_of(vocabulary, classes=("beetle", "mini")):
    native = core.Vocabulary(vocabulary.model_dump())
    return core.Reader(
        classes, native, colour_names(), takes_sentences=True, has_parts=bool(vocabulary.places)
    )


CARS = [("beetle", "This car is red, with stripes."), ("mini", "a white car with stripes")] * 3


def test_a_word_of_few_images_is_not_kept():
    vocabulary = learnt([*CARS, *[("mini", "a white car of Mrs Okafor")] * 2])
    assert "okafor" not in vocabulary.model_dump_json()
    assert (vocabulary.subject, vocabulary.example) == ("car", "this car is red with stripes")


def test_a_few_captions_are_enough_for_other_forms_of_their_words():
    reader = reader_of(learnt(CARS))
    assert reader.read("a striped scarlet car, please").text == "a striped red car"
    with pytest.raises(ValueError, match=r"'green car' \(too few of the model's captions have that colour"):
        reader.read("a green car")


@pytest.mark.parametrize(
    ("captions", "sentence"),
    [
        (["um carro vermelho no sol", "um carro branco"], "carro branco no sol"),
        (["红色的汽车", "白色的汽车"], "白色汽车"),
    ],
)
def test_a_model_reads_the_language_of_its_captions(captions, sentence):
    reader = reader_of(learnt(list(zip(("beetle", "mini"), captions, strict=True)) * 3))
    assert reader.read(sentence).text == sentence
    with pytest.raises(ValueError, match="in the language of its captions"):
        reader.read("a white car")


def test_in_another_language_a_class_moves_to_what_the_text_says():
    reader = reader_of(learnt([("beetle", "carro vermelho"), ("mini", "carro branco")] * 3))
    reading = reader.read("beetle branco")
    edited = reader.edit(
        np.float32([-2, 3]), reading, core.PartColours(), lambda _: np.float32([1, 0]), unit_styles=False
    )
    assert reading.name == "beetle"
    np.testing.assert_allclose(edited, [-0.5, 1.5])


def test_a_word_is_placed_on_the_parts_that_have_its_colour():
    architecture, captions, styles = PRESETS["edge"].architecture, [], {}
    for body, roof in product(COLOURS, repeat=2):
        name = f"{body} {roof}"
        captions += [(name, f"a {body} car with {body} doors, a {roof} roof and black wheels")] * 3
        table = np.zeros((architecture.parts, architecture.part_size))
        table[:, :3], table[:2, :3] = COLOURS[body], COLOURS[roof]
        styles[name] = table.ravel()
    vocabulary = learnt(captions, "edge", styles)
    assert set(vocabulary.whole) == {"car", "doors"}
    assert list(vocabulary.places) == ["roof"]
    native, parts = core.Vocabulary(vocabulary.model_dump()), architecture.parts
    assert native.part_names(parts) == ["doors", "roof"]
    assert np.flatnonzero(native.part_weights(parts, ["Roofs"])).tolist() == [0, 1]
    assert np.flatnonzero(native.part_weights(parts, ["doors"]) == 0).tolist() == [0, 1]


def test_with_no_captions_parts_have_numbers():
    vocabulary = core.Vocabulary(None)
    assert vocabulary.part_names(3) == ["1", "2", "3"]
    assert vocabulary.part_weights(3, ["3", "1"]).tolist() == [1, 0, 1]
    for name in ("0", "4", "head", ""):
        with pytest.raises(ValueError, match=f"no part '{name}'. It has 1, 2, 3"):
            vocabulary.part_weights(3, [name])


def test_a_file_with_paints_still_opens():
    vocabulary = learnt(CARS)
    older = Vocabulary.model_validate(vocabulary.model_dump() | {"paints": {"red": (1, 2, 3)}})
    assert older.model_dump() == vocabulary.model_dump()


def test_training_writes_the_words_and_an_export_keeps_them(trained, exported):
    written, kept = (Vocabulary.of(ModelFolder.open(folder)) for folder in (trained, exported))
    assert {"red", "disc", "ground"} <= set(written.common)
    assert kept == written
