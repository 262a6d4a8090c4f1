import json
from pathlib import Path

import numpy as np
import pytest

from zstgan import ZstganError
from zstgan.data.drawn import UNSEEN
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation.layout import layout_kept
from zstgan.evaluation.pairs import make_trial


def test_pairs_cross_classes_and_stay_away_from_the_judge(drawn):
    trial = make_trial(read_catalogue(drawn), UNSEEN, 60, seed=0)
    assert trial == make_trial(read_catalogue(drawn), UNSEEN, 60, seed=0)
    assert all(source.class_name != target.class_name for source, target in trial.pairs)
    paired = {item for pair in trial.pairs for item in pair}
    assert {item.class_name for item in paired} == set(UNSEEN)
    assert not paired & set(trial.for_judge)


def test_a_set_without_the_unseen_classes_is_refused(drawn):
    with pytest.raises(ZstganError, match="unseen classes"):
        make_trial(read_catalogue(drawn), ["tiger lily", "snapdragon"], 60, seed=0)


def test_layout_follows_edges_and_not_colours():
    picture = np.zeros((1, 64, 64, 3), dtype=np.uint8)
    picture[:, 8:24, 8:24] = 200
    assert layout_kept(picture, 255 - picture) == pytest.approx(1)
    assert layout_kept(picture, np.roll(picture, 32, axis=2)) < 0


def test_the_baselines_score_the_extremes_and_translations_lie_between(cli, trained, drawn):
    assert (
        cli("evaluate", "--data", drawn, "--model", trained, "--pairs", 24, "--out", "scores").returncode == 0
    )
    rows = json.loads(Path("scores/metrics.json").read_text())["rows"]
    assert rows["source unchanged"]["top1"] < 0.1 < 0.9 < rows["target copied"]["top1"]
    # Not their top-1: the judge tells drawn classes apart by outline, which a translation keeps.
    for kind in ("by example", "by description"):
        assert rows["target copied"]["layout_kept"] < rows[kind]["layout_kept"] < 0.999
    assert rows["source unchanged"]["layout_kept"] == 1
