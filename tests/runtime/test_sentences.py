"""What a typed sentence draws, what is said of it, and when it is refused."""

import random
import shutil
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image, ImageColor
from sklearn.datasets import load_sample_image

from benchmarks.sentences import looks, mistake, read_requests
from zstgan import Style, Translator, ZstganError
from zstgan.errors import ZstganWarning
from zstgan.model.folder import ModelFolder, publish
from zstgan.model.locate import builtin_names, open_model
from zstgan.model.vocabulary import Vocabulary, colour_names, native_vocabulary
from zstgan.native import core
from zstgan.nets.weights import load_visual_encoder

PHOTO = Image.fromarray(load_sample_image("flower.jpg")).crop((130, 20, 510, 400)).resize((128, 128))
REQUESTS = Path(__file__).parents[2] / "benchmarks/requests"

pytestmark = pytest.mark.filterwarnings("ignore::zstgan.errors.ZstganWarning")


@cache
def load(model):
    return Translator.load(model, device="cpu")


def read(model, sentence):
    return load(model).styles.reader.read(sentence)


def part_colours(model, **target):
    return np.array(load(model).styles.reader.part_colours.read(load(model).style(**target).vector))


@pytest.mark.parametrize("line", read_requests(REQUESTS / "tuning.tsv"), ids=lambda line: line["sentence"])
def test_a_request_gives_its_class_keep_colours_and_message(line):
    assert mistake(line) == ""


def test_nine_in_ten_new_requests_are_right_and_all_nonsense_is_refused():
    requests = read_requests(REQUESTS / "held_out.tsv")
    assert not any(mistake(request) for request in requests if request["class"] == "refused")
    assert np.mean([not mistake(request) for request in requests if request["class"] != "refused"]) >= 0.9


@pytest.mark.parametrize("model", ["flowers", "birds"])
def test_the_colours_of_a_styles_parts_are_those_that_the_visual_encoder_saw(model):
    encoder, colour = load_visual_encoder(load(model).model), torch.tensor([40, 150, 210])
    head, table = encoder.head.weight.data, load(model).model.manifest.architecture.part_values
    # Training adds a little of every other feature, and a plain swatch's are extreme.
    head[-table:] = torch.nn.functional.pad(head[-table:, -table:].diag().diag(), (head.shape[1] - table, 0))
    swatch = (colour / 127.5 - 1).view(1, 3, 1, 1).expand(1, 3, 256, 256)
    style = encoder(swatch, torch.ones(1, 1, 256, 256), torch.full((1, 24, 32, 32), 1 / 24))[0].detach()
    seen = load(model).styles.reader.part_colours.read(style.numpy())
    np.testing.assert_allclose(seen, np.tile(colour, (24, 1)), atol=0.05)


@pytest.mark.parametrize("model", ["flowers", "birds"])
@pytest.mark.parametrize("name", ["burgundy", "dusty rose", "white", "#1E90FF", "#c60"])
def test_every_part_gets_a_named_colour_or_hex_code(model, name):
    wanted = np.clip(ImageColor.getrgb(colour_names().get(name, name)), 10, 245)
    np.testing.assert_allclose(part_colours(model, text=name), np.tile(wanted, (24, 1)), atol=0.01)


@pytest.mark.parametrize(
    ("sentence", "keep"),
    [("white peonies", 1), ("a red center", 1), ("a red rose", None), ("red spots", None)],
)
def test_only_colours_keep_the_photo(sentence, keep):
    assert [load("flowers").style(text=sentence, seed=seed).keep for seed in (None, 1)] == [keep, keep]
    assert load("flowers-small").style(text=sentence).keep is None


def test_each_of_several_colours_gets_some_parts():
    parts = part_colours("flowers", text="red, white and blue")
    assert all(sum(looks(part, name) for part in parts) >= 4 for name in ("red", "white", "blue"))


@pytest.mark.parametrize(
    ("model", "sentence", "summary"),
    [
        ("flowers", "A sunflower.", "the class 'sunflower'."),
        ("flowers", "make the sun flower blue", "the class 'sunflower', blue."),
        ("flowers", "waterlilies", "the class 'water lily'."),
        ("flowers", "white lenten roses", "the class 'lenten rose', white."),
        ("flowers", "a red ginger", "the class 'red ginger'."),
        ("flowers", "a pink rose", "the class 'rose', pink."),
        ("flowers", "rose pink petals", "rose pink."),
        ("flowers", "rose-coloured", "rose coloured."),
        ("flowers", "a beautiful deep crimson flower, please", "deep crimson."),
        ("flowers", "nothing but red", "red."),
        ("flowers", "vermilion with a creamy centre", "vermilion, creamy centre."),
        ("flowers", "red except for a gray centre", "red, gray centre."),
        ("flowers", "red petals in the mist", "red. Not followed: 'mist'."),
        ("flowers", "purpel lasers", "purple. 'purpel' is read as 'purple'. Not followed: 'lasers'."),
        ("birds", "Anna\u2019s hummingbird", "the class '067.Anna_Hummingbird'."),
        ("birds", "a crow", "the class '029.American_Crow'. 'crow' is read as that class."),
        ("birds", "a white puffin", "the class '106.Horned_Puffin', white. 'puffin' is read as that class."),
        ("birds", "blue with a white tummy", "blue, white belly. 'tummy' is read as 'belly'."),
    ],
)
def test_one_line_says_what_is_drawn(model, sentence, summary):
    assert read(model, sentence).summary == f"Drawing {summary}"


@pytest.mark.parametrize(
    ("sentence", "advice"),
    [
        ("yellow with a tall crest", r"'tall crest' \(.*`keep=0`"),
        ("left bird yellow, right bird blue", r"'left' \(`at`.*'right bird blue'"),
        ("give it a red head and keep the rest", r"'keep the rest' \(`part`"),
        ("white with a red beak", r"'red beak' \(`mask`"),
        ("a cardinal and a blue jay", r"'blue jay' \(`zstgan-cli interpolate`"),
    ],
)
def test_what_is_not_followed_is_named_with_the_option_that_does_it(sentence, advice):
    with pytest.warns(ZstganWarning, match=f"^Drawing .* Not followed: {advice}"):
        load("birds").style(text=sentence)


def test_an_exact_request_is_no_warning_but_the_command_says_it_once(cli):
    with warnings.catch_warnings(action="error"):
        load("flowers").style(text="burgundy")
    PHOTO.save("photo.png")
    assert (
        cli("translate", "photo.png", "--text", "burgundy", "--samples", 2).stdout.count("Drawing burgundy.")
        == 1
    )


@pytest.mark.parametrize(
    ("classes", "sentence", "name"),
    [
        (["blackbird", "crow"], "a black bird", None),
        (["5", "red"], "5 red petals", None),
        (["5", "red"], "red", "red"),
        (["forget-me-not", "rose"], "a pink forget-me-not", "forget-me-not"),
    ],
)
def test_a_name_is_not_found_in_ordinary_words(classes, sentence, name):
    reader = core.Reader(
        classes, native_vocabulary(open_model("flowers")), {}, takes_sentences=True, has_parts=True
    )
    assert reader.read(sentence).name == name


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ("it isn't blue", r"cannot follow 'isnt blue' \(say what should be there"),
        ("don't make it red", "cannot follow 'dont make it red'"),
        ("any colour except pink", "cannot follow 'any colour except pink'"),
        ("红色的花", "in English"),
        ("asdf qwerty", "cannot follow 'asdf', 'qwerty'"),
        ("a bird with a red head", 'use `model="birds"`'),
        ("a cardinal", 'use `model="birds"`'),
        ("a rose" + " with red petals" * 50, "too long"),
        (", " * 100_000, "no words"),
    ],
    ids=lambda text: text[:30],
)
def test_a_refusal_gives_its_reason(sentence, cause):
    with pytest.raises(ZstganError, match=cause):
        read("flowers", sentence)


@pytest.mark.parametrize("model", builtin_names())
def test_the_example_in_a_refusal_works(model):
    example = Vocabulary.of(open_model(model)).example
    with pytest.raises(ZstganError, match=f'as in "{example}"'):
        read(model, "a dog")
    assert read(model, example).text == example


@pytest.mark.parametrize("model", ["flowers", "birds-small"])
def test_any_jumble_of_words_is_drawn_or_refused(model):
    words = (
        "the make replace like and with , not keep left tall pale navy red #f80 spots ruffled petals wings"
    )
    words, rng = f"{words} center tips eye rose cardinal crow tulip zork \udcff".split(), random.Random(0)
    for _ in range(150):
        try:
            style = load(model).style(text=" ".join(rng.choices(words, k=rng.randint(1, 9))))
        except ZstganError as error:
            assert "cannot follow" in str(error) or "no words" in str(error)
        else:
            assert np.isfinite(style.vector).all()


def petal_and_centre(model, sentence):
    [result] = load(model).translate(PHOTO, load(model).style(text=sentence))
    pixels = np.asarray(result, dtype=float)
    return pixels[56:72, 26:38].mean(axis=(0, 1)), pixels[58:70, 58:70].mean(axis=(0, 1))


@pytest.mark.parametrize("model", ["flowers", "flowers-small"])
def test_a_blue_sunflower_is_blue_and_nearer_to_a_sunflower_than_blue_is(model):
    red, green, blue = petal_and_centre(model, "a blue sunflower")[0]
    assert blue > max(red, green) + 40
    own, edited, plain = (
        load(model).style(text=text).vector for text in ("a sunflower", "a blue sunflower", "blue")
    )
    assert edited @ own / np.linalg.norm(edited) > plain @ own / np.linalg.norm(plain)


def test_a_blue_sunflower_keeps_its_centre():
    red, _, blue = petal_and_centre("flowers", "a blue sunflower")[1]
    assert blue < red + 30


def test_a_colour_that_no_training_flower_has_is_painted():
    assert petal_and_centre("flowers", "black petals")[0].max() < 90
    red, green, blue = petal_and_centre("flowers", "a green flower with spots")[0]
    assert green > max(red, blue)


def test_a_pattern_in_a_colour_that_training_flowers_have_is_left_to_the_encoder():
    sentence, styles = "orange petals with dark spots", load("flowers").styles
    table = styles.reader.part_colours.read(styles.caption(sentence).vector)
    np.testing.assert_allclose(part_colours("flowers", text=sentence), table, atol=0.01)


def test_samples_of_a_sentence_differ_and_keep_its_colour():
    translator = load("flowers")
    styles = [translator.style(text="yellow petals", seed=seed) for seed in range(4)]
    results = np.array(translator.translate_each(PHOTO, styles, keep=0)[0], dtype=float)[:, 34:94, 34:94]
    assert min(np.abs(results[index] - results[index - 1]).mean() for index in range(4)) > 8
    red, green, blue = results.mean(axis=(1, 2)).T
    assert (np.minimum(red, green) > blue + 60).all()


def test_a_colour_goes_to_the_part_that_it_is_said_of():
    change = part_colours("birds", text="a cardinal with yellow wings") - part_colours(
        "birds", name="cardinal"
    )
    wings = native_vocabulary(load("birds").model).part_weights(24, ["wings"])
    assert np.array_equal(np.abs(change).max(axis=1) > 0.01, wings > 0)


def test_words_with_no_colour_change_a_class_less_than_a_colour_does():
    own, striped, blue = (
        load("flowers").style(text=f"a {word} rose").vector for word in ("", "striped", "blue")
    )
    assert 0 < np.linalg.norm(striped - own) < np.linalg.norm(blue - own)


def test_class_with_text_is_the_same_as_one_sentence(cli):
    assert cli("style", "--class", "sunflower", "--text", "blue", "--out", "a.json").returncode == 0
    assert np.array_equal(Style.load("a.json").vector, load("flowers").style(text="a blue sunflower").vector)


def test_a_refused_line_of_a_targets_file_is_named(cli):
    PHOTO.save("photo.png")
    Path("targets.txt").write_text("rose\na bird\n")
    ending = cli("translate", "photo.png", "--targets", "targets.txt")
    assert ending.returncode == 1
    assert "The target 'a bird'" in ending.stderr and "--model birds" in ending.stderr


def test_evaluation_looks_up_no_class_and_refuses_nothing():
    styles = load("flowers").styles
    assert not np.allclose(styles.caption("tiger lily").vector, styles.stored("tiger lily").vector, atol=0.1)
    assert np.isfinite(styles.caption("no tulip " * 100).vector).all()


def without_vocabulary(name, folder, **changes):
    model = ModelFolder.open(shutil.copytree(open_model(name).path, folder / "model"))
    files = {role: file for role, file in model.manifest.files.items() if role != "vocabulary"}
    return Translator.load(
        publish(model.path, model.manifest.model_copy(update=changes), files).path, device="cpu"
    )


def test_a_model_with_no_vocabulary_refuses_only_negation(tmp_path):
    translator = without_vocabulary("flowers-small", tmp_path)
    for text in ("a sunflower", "une fleur rouge"):
        assert np.array_equal(translator.style(text=text).vector, translator.styles.caption(text).vector)
    assert not np.allclose(
        translator.style(name="rose", text="blue").vector, translator.style(name="rose").vector
    )
    with pytest.raises(ZstganError, match="cannot follow"):
        translator.style(text="not red")


def test_a_model_with_no_captions_still_takes_colours(tmp_path):
    translator = without_vocabulary("flowers", tmp_path, descriptions=None)
    for text in ("navy", "a navy sunflower"):
        table = translator.styles.reader.part_colours.read(translator.style(text=text).vector)
        assert looks(np.median(table, axis=0), "blue")
    with pytest.raises(ZstganError, match="cannot follow 'spotted'"):
        translator.style(text="spotted")
