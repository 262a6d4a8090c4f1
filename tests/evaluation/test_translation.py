import numpy as np
import pytest

from zstgan import ZstganError
from zstgan.data.drawn import UNSEEN
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.image_metrics import layout_kept
from zstgan.evaluation.pairs import held_out_trial, make_trial, scored_classes
from zstgan.evaluation.translation import transfer_colours
from zstgan.evaluation.uncropped import changed_outside
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import open_model


def test_pairs_cross_classes_and_stay_away_from_the_judge(drawn):
    trial = make_trial(read_catalogue(drawn), UNSEEN, 60, seed=0)
    assert trial == make_trial(read_catalogue(drawn), UNSEEN, 60, seed=0)
    assert all(source.class_name != target.class_name for source, target in trial.pairs)
    paired = {item for pair in trial.pairs for item in pair}
    assert {item.class_name for item in paired} == set(UNSEEN)
    assert not paired & set(trial.for_judge)
    assert len({item.class_name for item in trial.rivals} - set(UNSEEN)) == 7


def test_a_small_set_gives_few_pairs(drawn):
    catalogue = read_catalogue(drawn)
    images = sum(len(catalogue.by_class[name]) for name in UNSEEN)
    assert len(make_trial(catalogue, UNSEEN, 10_000, seed=0).pairs) <= 5 * images


def test_among_ten_classes_the_judge_gets_no_others(drawn):
    catalogue = read_catalogue(drawn)
    trial = make_trial(catalogue, list(catalogue.by_class)[:10], 10, seed=0)
    assert not trial.rivals and not trial.has_few_classes


def test_a_class_that_shaped_the_weights_is_never_scored(drawn, paper_model):
    manifest, catalogue = ModelFolder.open(paper_model).manifest, read_catalogue(drawn)

    def inheriting(classes):
        provenance = manifest.provenance.model_copy(update={"inherited_classes": classes})
        return manifest.model_copy(update={"provenance": provenance})

    assert scored_classes(inheriting(UNSEEN[:1]), catalogue) == UNSEEN[1:]
    with pytest.raises(ZstganError, match="unseen classes"):
        scored_classes(inheriting(UNSEEN[:2]), catalogue)
    assert scored_classes(manifest, catalogue, against=inheriting(("Blue_Disc",))) == UNSEEN[1:]
    with pytest.raises(ZstganError, match="`against` model's weights cannot be scored: 'blue disc'"):
        scored_classes(manifest, catalogue, UNSEEN, inheriting(UNSEEN[:1]))


def test_tuning_pairs_held_out_images_and_touches_no_unseen_class(drawn, paper_model):
    manifest, catalogue = ModelFolder.open(paper_model).manifest, read_catalogue(drawn)
    trial, held_out = held_out_trial(manifest, catalogue, 30, seed=0), set(manifest.split.held_out)
    assert len(trial.classes) == len(UNSEEN)
    assert {item.class_name for item in trial.for_judge} == set(trial.classes) <= set(manifest.split.seen)
    assert {item.name for pair in trial.pairs for item in pair} <= held_out
    assert not {item.name for item in trial.for_judge} & held_out

    without = manifest.model_copy(update={"split": manifest.split.model_copy(update={"held_out": ()})})
    with pytest.raises(ZstganError, match="held-out images needs"):
        held_out_trial(without, catalogue, 30, seed=0)
    with pytest.raises(ZstganError, match="neither model trained on"):
        held_out_trial(manifest, catalogue, 30, 0, against=without)
    assert held_out_trial(manifest, catalogue, 30, 0, against=open_model("birds").manifest) == trial


def test_a_change_counts_outside_the_widened_box_and_above_twelve_levels():
    photo, box = np.full((50, 100, 3), 100, np.uint8), (2, 10, 40, 20)
    result = photo.copy()
    result[6:34, :46] = 0
    result[40] = 112
    assert changed_outside(photo, result, box) == 0
    result[5, :10, 2] = 87
    result[20, 46, 0] = 113
    assert changed_outside(photo, result, box) == pytest.approx(11 / (5000 - 28 * 46))
    assert changed_outside(photo, result, (5, 5, 90, 40)) is None


def test_layout_follows_edges_and_not_colours():
    image = np.zeros((1, 64, 64, 3), dtype=np.uint8)
    image[:, 8:24, 8:24] = 200
    assert layout_kept(image, 255 - image) == pytest.approx(1)
    assert layout_kept(image, np.roll(image, 32, axis=2)) < 0


def test_colour_transfer_takes_the_targets_mean_and_deviation():
    rng = np.random.default_rng(0)
    source = rng.integers(256, size=(32, 32, 3), dtype=np.uint8)
    target = rng.normal((60, 120, 180), (5, 10, 20), (32, 32, 3)).astype(np.uint8)
    result = transfer_colours(source, target)
    for statistic in (np.mean, np.std):
        assert statistic(result, axis=(0, 1)) == pytest.approx(statistic(target, axis=(0, 1)), abs=0.2)
    assert np.corrcoef(source[..., 0].ravel(), result[..., 0].ravel())[0, 1] > 0.99
