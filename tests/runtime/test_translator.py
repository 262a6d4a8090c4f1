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


def test_images_of_mixed_shapes_come_back_in_order_at_their_size(translator, drawn):
    square = Image.open(drawn / "red star/000.png")
    images = [square, square.resize((409, 301)), square.rotate(90), square.resize((3, 3))]
    style = translator.style(name="blue disc")
    for image, result in zip(images, translator.translate(images, style), strict=True):
        [alone] = translator.translate(image, style)
        assert result.size == image.size
        assert np.array_equal(result, alone)


def test_a_gpu_gets_batches_of_one_shape(translator, drawn, watched):
    images = [Image.open(path) for path in sorted(drawn.glob("*/000.png"))[:5]]
    images.insert(2, images[0].resize((128, 64)))
    (gpu, batches), style = watched(translator, "cuda:0"), translator.style(name="blue disc")
    batched = gpu.translate(images, style, batch_size=4)
    assert batches["redraw"] == [4, 1, 1]
    for result, alone in zip(batched, translator.translate(images, style), strict=True):
        assert np.abs(np.asarray(result, dtype=int) - alone).max() <= 1


def test_a_photo_at_the_networks_scale_is_their_output(translator, drawn):
    image, style = Image.open(drawn / "red star/000.png"), translator.style(name="blue disc")
    redrawn = translator.backend.run(
        "redraw", {"pixels": np.asarray(image)[None], "style": style.vector[None]}
    )[0]
    assert np.array_equal(translator.translate(image, style)[0], redrawn)
    assert not np.array_equal(translator.translate(image, style, size=32)[0], redrawn)


def test_strength_runs_from_the_photo_to_the_target(translator, drawn):
    image, target = drawn / "red star/000.png", translator.style(name="blue star")
    none, half, full = (
        np.asarray(translator.translate(image, target, strength=strength)[0], float)
        for strength in (0, 0.5, 1)
    )
    assert np.array_equal(none, Image.open(image))
    blueness = [(result[..., 2] - result[..., 0]).mean() for result in (none, half, full)]
    assert blueness[0] < blueness[1] < blueness[2]
    with pytest.raises(ZstganError, match="from 0 to 1"):
        translator.translate(image, target, strength=float("nan"))


def test_examples_and_folders_are_averaged(translator, drawn):
    images = sorted((drawn / "red star").glob("*.png"))
    mean = np.mean([translator.style(like=image).vector for image in images], axis=0)
    np.testing.assert_allclose(translator.style(like=images).vector, mean, atol=1e-6)
    np.testing.assert_allclose(translator.style(like=drawn / "red star").vector, mean, atol=1e-6)


def test_a_class_forgives_case_and_spacing(translator):
    assert translator.style(name="  Red_STAR ").label == "red star"


def test_a_varied_class_stays_nearest_to_itself(translator):
    styles = {name: translator.style(name=name) for name in translator.classes}
    for seed, (name, style) in enumerate(styles.items()):
        varied = translator.styles.varied(style, seed).vector
        likeness = {other: varied @ s.vector / np.linalg.norm(s.vector) for other, s in styles.items()}
        assert max(likeness, key=likeness.get) == name
        assert not np.allclose(varied / np.linalg.norm(varied), style.vector / np.linalg.norm(style.vector))


def test_a_seed_varies_a_description(translator):
    typical, first, again = (translator.style(text="it is red", seed=seed).vector for seed in (None, 1, 1))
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
        ({"text": "red", "file": "red.json"}, "exactly one"),
        ({"text": " ?! "}, "no words"),
        ({"attributes": [1.0]}, "trained with attributes"),
        ({"name": "red stra"}, "nearest are 'red star'"),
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

    train(drawn, tmp_path, recipe=tiny["small"], descriptions="attributes")
    assert set(calls) == set(kernels)
    calls.clear()
    translator = Translator.load(tmp_path, backend="torch")
    translator.translate(drawn / "red star/000.png", translator.style(name="blue disc"))
    assert set(calls) == {"instance_norm_forward"}
