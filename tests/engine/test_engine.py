import copy

import numpy as np
import pytest

from zstgan import _core


def test_pixels_are_within_a_level_of_torch(case, instruction_set):
    results = _core.Engine(case.manifest, case.weights, threads=1).redraw(case.pixels, case.styles)
    errors = np.abs(results - case.expected)
    assert errors.max() <= 1
    assert errors.mean() < 0.01


def test_a_result_depends_on_no_company_thread_count_or_earlier_work(case):
    expected = _core.Engine(case.manifest, case.weights, threads=1).redraw(case.pixels, case.styles)
    engine = _core.Engine(case.manifest, case.weights, threads=2)
    engine.redraw(case.pixels[:, :16, :16], np.full_like(case.styles, np.nan))
    np.testing.assert_array_equal(engine.redraw(case.pixels, case.styles), expected)
    np.testing.assert_array_equal(engine.redraw(case.pixels[:1], case.styles[1:]), expected[1:, :1])


def test_what_does_not_fit_is_refused(case):
    engine = _core.Engine(case.manifest, case.weights, threads=2)
    for pixels, styles, cause in [
        (case.pixels[:, :23], case.styles, "stride"),
        (case.pixels[:, :1, :1], case.styles, "too small"),
        (case.pixels[:, :0], case.styles, "empty"),
        (case.pixels[0], case.styles, "must be"),
        (case.pixels, case.styles[:, :12], "do not agree"),
    ]:
        with pytest.raises(ValueError, match=cause):
            engine.redraw(pixels, styles)

    name = "content_encoder.layers.1.conv.weight"
    with pytest.raises(ValueError, match=name):
        _core.Engine(case.manifest, {**case.weights, name: case.weights[name][1:]}, threads=1)
    for field, value, cause in [("stride", 0, "shape"), ("inputs", 5, "one before it")]:
        manifest = copy.deepcopy(case.manifest)
        manifest["plan"]["content_encoder"][1][field] = value
        with pytest.raises(ValueError, match=cause):
            _core.Engine(manifest, case.weights, threads=1)
