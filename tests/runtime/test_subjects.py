"""The built-in models on a real flower, and on a photo that has none."""

import pickle
import warnings
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import NoSubject, NoSubjectWarning, Translator, ZstganError
from zstgan.io.images import to_signal
from zstgan.runtime.pipeline import many_targets
from zstgan.runtime.scene import Photo
from zstgan.runtime.settings import Settings

FLOWER, TEMPLE = (Image.fromarray(load_sample_image(name)) for name in ("flower.jpg", "china.jpg"))


@pytest.fixture(scope="module")
def translator():
    return Translator.load("flowers", device="cpu")


@pytest.fixture(scope="module")
def blue(translator):
    return translator.style(text="blue petals")


@pytest.fixture(scope="module")
def pair():
    """A large flower on the left, and a smaller one of another colour on the right."""
    red, green, blue = FLOWER.resize((448, 299)).split()
    photo = Image.new("RGB", (1000, 427), FLOWER.getpixel((639, 400)))
    photo.paste(FLOWER)
    photo.paste(Image.merge("RGB", (red, blue, green)), (552, 64))
    return photo


def changed(result, photo):
    return (np.asarray(result) != np.asarray(photo)).any(axis=2)


def distance(first, second):
    return np.abs(np.asarray(first, float) - np.asarray(second)).mean()


def test_the_subject_is_redrawn_and_the_rest_is_the_photos_own(translator, blue):
    found = translator.find(FLOWER)[0]
    x, y, width, height = found.box
    assert x < 310 < x + width and y < 220 < y + height and 200 < width < 400
    assert found.confidence >= 0.5 and (found.mask.mode, found.mask.size) == ("L", FLOWER.size)
    [result] = translator.translate(FLOWER, blue)
    masks = np.max([np.asarray(subject.mask) for subject in translator.find(FLOWER)], axis=0)
    assert changed(result, FLOWER)[masks == 255].mean() > 0.95
    assert not changed(result, FLOWER)[masks == 0].any()
    assert 0.1 < (masks > 0).mean() < 0.5


def test_a_photo_with_no_subject_comes_back_unchanged_and_the_others_are_done(translator, blue):
    assert translator.find(TEMPLE) == []
    with pytest.warns(NoSubjectWarning, match="finds no subject.*`box`") as caught:
        temple, flower = translator.translate([TEMPLE, FLOWER], blue)
    assert [warning.filename for warning in caught] == [__file__]
    assert not changed(temple, TEMPLE).any() and changed(flower, FLOWER).any()


def test_subjects_of_many_photos_share_a_batch_and_equal_single_ones(translator, blue, pair, watched):
    photos, (counting, batches) = [pair, FLOWER.rotate(90, expand=True)], watched(translator)
    alone = [translator.translate(photo, blue)[0] for photo in photos]
    assert counting.translate(photos, blue) == alone
    assert batches["redraw"][0] >= 3
    assert changed(alone[0], pair)[220, [310, 770]].all()


def test_strength_starts_from_the_photo(translator, blue, pair):
    results = [translator.translate(pair, blue, strength=strength)[0] for strength in (0, 0.1, 0.5, 1)]
    assert not changed(results[0], pair).any()
    assert all(distance(a, pair) < distance(b, pair) for a, b in pairwise(results))


def test_strength_blends_each_subjects_own_style_which_is_computed_once(translator, blue, pair, watched):
    seen = []
    watching, batches = watched(
        translator, "cuda:0", lambda graph, inputs, output: seen.append(inputs) or output
    )
    scene = watching.scene(Photo.read(pair), Settings(), 1)
    own = np.stack(
        [
            translator.core.style_of(
                translator.scene(Photo.read(pair), Settings(), 1).crops.only(index)
            ).vector
            for index in range(2)
        ]
    )
    assert np.abs(own[0] - own[1]).max() > 0.1
    for strength in (0.25, 0.5):
        list(watching.redraw([(scene, blue)], Settings(strength=strength, keep=0.2), 1))
        np.testing.assert_allclose(seen[-1]["style"][:2], own + strength * (blue.vector - own), atol=1e-3)
        np.testing.assert_allclose(seen[-1]["keep"], 1 - 0.8 * strength, atol=1e-6)
    assert sum(batches["visual_encoder"]) == len(scene.crops)


def test_a_style_brings_its_keep_and_an_explicit_one_wins(translator):
    rose = translator.style(name="rose")
    kept = replace(rose, keep=0.9)
    assert translator.translate(FLOWER, kept) == translator.translate(FLOWER, rose, keep=0.9)
    assert translator.translate(FLOWER, kept, keep=0) == translator.translate(FLOWER, rose, keep=0)
    assert translator.blend(rose, rose, 0.5).keep is None
    usual = translator.model.manifest.architecture.keep
    assert translator.blend(rose, kept, 0.25).keep == pytest.approx(0.75 * usual + 0.25 * 0.9)


def test_many_targets_keep_nothing_unless_a_style_says_so(translator, tmp_path):
    replace(translator.style(name="rose"), keep=0.9).save(tmp_path / "kept.json")
    specs = many_targets(translator, {"rose": {"name": "rose"}, "kept": {"file": tmp_path / "kept.json"}})
    assert [spec.styles[0].keep for spec in specs] == [0, 0.9]


def test_boxes_say_where_to_look_and_the_kind_is_not_questioned(translator, blue, pair, watched):
    left, right = (150, 60, 320, 320), (650, 100, 240, 240)
    one = changed(translator.translate(pair, blue, box=right)[0], pair)
    assert one[220, 770] and not one[:, :640].any()
    assert changed(translator.translate(pair, blue, box=[left, right])[0], pair)[220, [310, 770]].all()

    def in_doubt(graph, _, output):
        if graph == "finder":
            output[:, 64 + translator.model.manifest.architecture.parts] = 0
        return output

    doubter, _ = watched(translator, change=in_doubt)
    assert doubter.find(FLOWER) == []
    assert doubter.translate(FLOWER, blue, box=left) == translator.translate(FLOWER, blue, box=left)


def test_a_mask_is_redrawn_in_any_of_its_forms(translator, blue, tmp_path):
    inside = np.zeros((427, 640), bool)
    inside[100:200, 150:300] = True
    Image.fromarray(inside).save(tmp_path / "mask.png")
    cut_out = Image.new("RGB", TEMPLE.size, "white")
    cut_out.putalpha(Image.fromarray(inside))
    forms = [inside, inside.astype(np.float32), inside * np.uint8(255), tmp_path / "mask.png", cut_out]
    first, *others = (translator.translate(TEMPLE, blue, mask=mask)[0] for mask in forms)
    assert changed(first, TEMPLE)[inside].mean() > 0.9 and not changed(first, TEMPLE)[~inside].any()
    assert others == [first] * 4
    with pytest.warns(NoSubjectWarning, match="is black"):
        translator.translate(TEMPLE, blue, mask=np.zeros_like(inside))


def test_whole_takes_a_photo_or_an_example_of_any_kind(translator, blue):
    with warnings.catch_warnings(action="error"):
        assert changed(translator.translate(TEMPLE, blue, whole=True)[0], TEMPLE).any()
        assert np.isfinite(translator.style(like=TEMPLE, whole=True).vector).all()


def test_keep_holds_on_to_the_subjects_own_shading(translator, blue):
    def shading(image):
        return np.diff(np.asarray(image.crop((230, 140, 390, 300)).convert("L"), float)).ravel()

    none, whole = (translator.translate(FLOWER, blue, keep=keep)[0] for keep in (0, 1))
    assert (
        np.corrcoef(shading(none), shading(FLOWER))[0, 1] < np.corrcoef(shading(whole), shading(FLOWER))[0, 1]
    )
    rose, usual = translator.style(name="rose"), translator.model.manifest.architecture.keep
    assert translator.translate(FLOWER, rose) == translator.translate(FLOWER, rose, keep=usual, size=256)
    assert translator.translate(FLOWER, blue) == [whole]


def test_an_example_with_no_subject_is_refused_unless_its_folder_has_others(translator, tmp_path):
    flower, temple = tmp_path / "flower.png", tmp_path / "temple.png"
    FLOWER.save(flower, compress_level=0)
    TEMPLE.save(temple, compress_level=0)
    with pytest.raises(NoSubject, match=r"temple\.png.*`whole=True`"):
        translator.style(like=[flower, temple])
    with pytest.warns(NoSubjectWarning, match=r"temple\.png"):
        assert np.array_equal(translator.style(like=tmp_path).vector, translator.style(like=flower).vector)
    TEMPLE.save(flower, compress_level=0)
    with pytest.warns(NoSubjectWarning), pytest.raises(NoSubject, match="any example"):
        translator.style(like=tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"size": 128}, '`model="flowers-small"`'),
        ({"keep": 1.5}, "from 0 to 1"),
        ({"keep": float("nan")}, "from 0 to 1"),
        ({"box": (1, 2, 3)}, "four numbers"),
        ({"box": (0, 0, 0, 9)}, "four numbers"),
        ({"box": (0, 0, float("inf"), 9)}, "four numbers"),
        ({"box": (700, 0, 9, 9)}, "outside the image"),
        ({"mask": Image.new("L", (9, 9))}, "image's size"),
        ({"mask": np.zeros((427, 640, 3))}, "height, width"),
        ({"box": (0, 0, 9, 9), "whole": True}, "only one"),
    ],
)
def test_a_bad_option_is_explained(options, cause, translator, blue):
    with pytest.raises(ZstganError, match=cause):
        translator.translate(FLOWER, blue, **options)


def test_a_model_with_no_segmenter_says_so():
    small = Translator.load("flowers-small", device="cpu")
    rose = small.style(name="rose")
    assert not small.finds_subjects
    assert small.translate(TEMPLE, rose, whole=True) == small.translate(TEMPLE, rose)
    for option, value in {"box": (0, 0, 9, 9), "mask": TEMPLE, "keep": 0}.items():
        with pytest.raises(ZstganError, match=f"no segmenter.*`{option}`"):
            small.translate(TEMPLE, rose, **{option: value})
    with pytest.raises(ZstganError, match="no segmenter"):
        small.find(TEMPLE)


def test_without_torch_the_networks_give_what_torch_gives(translator, blue):
    import torch

    from zstgan.nets.weights import load_visual_encoder
    from zstgan.runtime.backends.native import load_on_cpu

    reference = Translator.load("flowers", "torch", "cpu")
    images = np.asarray(FLOWER.crop((110, 20, 510, 420)).resize((256, 256)))[None]
    crop = translator.core.of_crop(images[0])
    inputs, expected = crop.inputs(0), reference.core.of_crop(images[0]).inputs(0)
    assert inputs["mask"][0, 0, 128, 128] > 0.9 > 0.1 > inputs["mask"][0, 0, 0, 0]
    for port in ("mask", "parts"):
        np.testing.assert_allclose(inputs[port], expected[port], atol=2e-3)
    given = to_signal(inputs["pixels"]), inputs["mask"], inputs["parts"]
    [style] = load_visual_encoder(translator.model)(*map(torch.tensor, given))
    ports = dict(zip(("picture", "mask", "parts"), given, strict=True))
    in_fp32 = load_on_cpu(translator.model, "visual_encoder", may_round=False)
    np.testing.assert_allclose(in_fp32(ports)[0], style, atol=2e-3)
    [rounded] = translator.backend.run("visual_encoder", ports)
    np.testing.assert_allclose(translator.core.style_of(crop).vector, rounded, atol=1e-5)
    inputs |= {"style": blue.vector[None], "keep": np.float32([[0.5]])}
    native, exact = (each.backend.run("redraw", inputs) for each in (translator, reference))
    assert np.abs(native.astype(int) - exact).max() <= 1


def test_the_folder_holds_no_copy_of_the_backbone(translator):
    for name in ("finder", "visual_encoder"):
        assert translator.model.file(f"weightless/{name}").stat().st_size < 300_000


def test_a_pickled_translator_works_from_another_folder(translator, blue, tmp_path, monkeypatch):
    monkeypatch.chdir(translator.model.path.parent)
    pickled = pickle.dumps((Translator.load("./flowers", device="cpu"), blue))
    monkeypatch.chdir(tmp_path)
    copy, style = pickle.loads(pickled)
    assert copy.translate(FLOWER, style) == translator.translate(FLOWER, blue)
