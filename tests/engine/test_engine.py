import copy

import numpy as np
import pytest

from zstgan import _core


def test_pixels_are_within_a_level_of_torch(case, instruction_set):
    results = case.redraw(_core.Engine(case.manifest, case.weights, threads=1))
    errors = np.abs(results - case.expected)
    assert errors.max() <= 1
    assert errors.mean() < 0.01


def test_a_result_depends_on_no_company_thread_count_or_earlier_work(case):
    expected = case.redraw(_core.Engine(case.manifest, case.weights, threads=1))
    engine = _core.Engine(case.manifest, case.weights, threads=2)
    case.redraw(engine, slice(1, 3), np.full_like(case.styles, np.nan))
    if not case.subject:
        engine.redraw(case.pixels[:, :16, :16], np.full_like(case.styles, np.nan))
    np.testing.assert_array_equal(case.redraw(engine), expected)
    np.testing.assert_array_equal(case.redraw(engine, slice(1), case.styles[1:]), expected[1:, :1])


def test_inputs_that_do_not_fit_are_refused(case):
    engine = _core.Engine(case.manifest, case.weights, threads=2)
    if case.subject:
        given = {"images": case.pixels, "styles": case.styles, **case.subject}
        redraw, mistakes = (
            engine.redraw_subjects,
            [
                ({"images": case.pixels[:, :40]}, "stride"),
                ({"masks": given["masks"][:2]}, "do not agree"),
                ({"parts": given["parts"][:, :4]}, "parts do not have the shape"),
                ({"keep": 1.5}, "from 0 to 1"),
            ],
        )
    else:
        given = {"pixels": case.pixels, "styles": case.styles}
        redraw, mistakes = (
            engine.redraw,
            [
                ({"pixels": case.pixels[:, :23]}, "stride"),
                ({"pixels": case.pixels[:, :1, :1]}, "too small"),
                ({"pixels": case.pixels[:, :0]}, "empty"),
                ({"pixels": case.pixels[0]}, "must be"),
            ],
        )
    for mistake, cause in [*mistakes, ({"styles": case.styles[:1, :12]}, "do not agree")]:
        with pytest.raises(ValueError, match=cause):
            redraw(**given | mistake)


def test_a_plan_is_run_only_in_its_own_way(case):
    engine, masks = _core.Engine(case.manifest, case.weights, threads=1), np.float32(case.pixels[..., 0])
    if case.subject:
        with pytest.raises(ValueError, match="needs their masks"):
            engine.redraw(case.pixels, case.styles)
    else:
        with pytest.raises(ValueError, match="takes no masks"):
            engine.redraw_subjects(case.pixels, masks, masks, 0.5, case.styles)


def test_weights_and_plans_that_do_not_fit_are_refused(case):
    name = "content_encoder.layers.1.conv.weight"
    with pytest.raises(ValueError, match=name):
        _core.Engine(case.manifest, {**case.weights, name: case.weights[name][1:]}, threads=1)
    for field, value, cause in [("stride", 0, "shape"), ("inputs", 5, "one before it")]:
        manifest = copy.deepcopy(case.manifest)
        manifest["plan"]["content_encoder"][1][field] = value
        with pytest.raises(ValueError, match=cause):
            _core.Engine(manifest, case.weights, threads=1)
