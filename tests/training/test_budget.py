import re
import time

import pytest

from zstgan import ZstganError
from zstgan.config import PRESETS, amend
from zstgan.training import train
from zstgan.training.control.budget import Budget, Position
from zstgan.training.inputs import cropping

EDGE = PRESETS["small"]


def after(seconds, *, minutes=None, steps=None):
    return Budget(EDGE, minutes, steps, time.monotonic() - seconds)


def test_stage_2_fills_the_time_that_preparation_left():
    position = Position(step=5, began=600)
    assert after(1200, minutes=30).translate_fraction(position) == pytest.approx(0.5, abs=0.02)
    assert after(1799, minutes=30).translate_fraction(position) == 1


def test_a_resumed_run_keeps_the_time_that_it_spent():
    budget = after(0, minutes=30)
    budget.earlier_seconds = 900
    assert budget.seconds_left == pytest.approx(900, abs=20)


def test_stage_1_ends_at_its_steps_or_its_share_of_the_time():
    assert after(0, minutes=600).align_fraction(Position(EDGE.align.steps, 0)) == 1
    assert after(300, minutes=30).align_fraction(Position(1, 0)) == 1


def test_stage_1_shrinks_with_a_short_run():
    budget = after(0, steps=EDGE.translate.steps // 10)
    assert budget.align_fraction(Position(EDGE.align.steps // 20, 0)) == pytest.approx(0.5)


def test_too_short_a_budget_is_refused_with_a_time_that_grows_with_the_steps_needed(drawn, tiny, tmp_path):
    advised = []
    for steps in (10**6, 10**8):
        with pytest.raises(ZstganError, match="too little time") as refusal:
            train(
                drawn,
                tmp_path / "run",
                recipe=amend(tiny["small"], {"translate": {"steps": steps}}),
                minutes=1,
            )
        advised.append(int(re.search(r"minutes=(\d+)", str(refusal.value))[1]))
    assert 1 < advised[0] < advised[1] / 5
    assert not (tmp_path / "run").exists()


def test_the_trial_steps_search_no_photo_with_their_untrained_segmenter(drawn, tiny, tmp_path, monkeypatch):
    # It sees small subjects everywhere, and searching for them would take longer than any budget.
    monkeypatch.setattr(cropping, "_SMALL_EXTENT", 2)
    monkeypatch.setattr(cropping.core, "find_subjects", lambda *_, **__: pytest.fail("A photo was searched."))
    with pytest.raises(ZstganError, match="too little time"):
        train(drawn, tmp_path, recipe=amend(tiny["edge"], {"translate": {"steps": 10**6}}), minutes=1)
