from dataclasses import replace

import numpy as np
import pytest

from zstgan.config import Architecture
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.classification import score_classifiers
from zstgan.evaluation.figures import Unmeasured
from zstgan.evaluation.study import Labelled, Study, cached_styles
from zstgan.model.locate import open_model
from zstgan.reporting import SILENT

SEEN, ALL = 24, 30
SHAPE = Architecture(style_size=16, unit_styles=False)


@pytest.fixture(scope="module")
def world():
    """Styles that are a linear map of their class's description, plus noise."""
    rng = np.random.default_rng(0)
    descriptions = rng.standard_normal((ALL, 8), np.float32)
    descriptions /= np.linalg.norm(descriptions, axis=1, keepdims=True)
    centres = 4 * descriptions @ np.linalg.qr(rng.standard_normal((16, 8), np.float32))[0].T

    def draw(label, count):
        return centres[label] + 0.3 * rng.standard_normal((count, 16), np.float32)

    def images(labels):
        names = [f"{label}/{index}" for label in labels for index in range(20)]
        return Labelled(np.concatenate([draw(label, 20) for label in labels]), labels.repeat(20), names)

    seen, unseen = np.split(np.arange(ALL), [SEEN])
    return Study(tuple(map(str, range(ALL))), SEEN, descriptions, *map(images, (seen, seen, unseen))), draw


def test_every_method_recognises_classes_from_their_descriptions(world):
    rows = score_classifiers(*world, SHAPE, 0, SILENT).rows
    assert list(rows) == ["SJE", "ESZSL", "f-CLSWGAN", "ZstGAN"]
    for scores in rows.values():
        assert scores.zsl.value > 0.8
        assert scores.harmonic.value > 0.6


def test_the_baselines_fail_with_swapped_descriptions_and_s_needs_held_out_images(world):
    study, draw = world
    swapped = np.concatenate([study.descriptions[:SEEN], np.roll(study.descriptions[SEEN:], 1, axis=0)])
    study = replace(study, descriptions=swapped, held_out=study.held_out.among(np.array([], int)))
    rows = score_classifiers(study, draw, SHAPE, 0, SILENT).rows
    assert all(rows[name].zsl.value < 0.2 for name in ("SJE", "ESZSL", "f-CLSWGAN"))
    assert isinstance(rows["ZstGAN"].seen, Unmeasured)
    assert isinstance(rows["ZstGAN"].harmonic, Unmeasured)


def test_styles_are_computed_again_only_for_other_images_or_another_visual_encoder(
    drawn, tmp_path, monkeypatch
):
    monkeypatch.setenv("ZSTGAN_CACHE", str(tmp_path))
    items, looked = read_catalogue(drawn).items, []

    def styles(model, chosen):
        def style_of(item):
            looked.append(item)
            return np.asarray(item.frame().image).mean(axis=(0, 1), dtype=np.float32)

        return cached_styles(style_of, model)(chosen)

    flowers = open_model("flowers")
    renewed = replace(flowers, manifest=flowers.manifest.model_copy(update={"style_space": "another E_a"}))
    assert np.array_equal(styles(flowers, items[:2]), styles(renewed, items[:2]))
    styles(flowers, items[:3])
    styles(open_model("birds"), items[:2])
    assert looked == [*items[:2], *items[:3], *items[:2]]
