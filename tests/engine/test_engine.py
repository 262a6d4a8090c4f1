import copy

import numpy as np
import pytest

from zstgan import _core


def load(case, threads=1, **changes):
    given = {"manifest": case.manifest, "weights": case.weights} | changes
    return _core.load_native("redraw", given["manifest"], lambda *_: given["weights"], threads=threads)


def rows_of(inputs, rows):
    return {port: values[rows] for port, values in inputs.items()}


def test_pixels_are_within_a_level_of_torch(case, instruction_set):
    errors = np.abs(load(case)(case.inputs()).reshape(case.expected.shape) - case.expected)
    assert errors.max() <= 1
    assert errors.mean() < (0.01 if _core.native_precision() == "fp32" else 0.1)  # 58 dB


def test_a_result_depends_on_no_company_thread_count_or_earlier_work(case):
    inputs, engine = case.inputs(), load(case, threads=2)
    expected = load(case)(inputs)
    poisoned = inputs | {"style": np.full_like(inputs["style"], np.nan)}
    engine(rows_of(poisoned, [1, 2, 4]))
    if not case.subject:
        engine(poisoned | {"pixels": inputs["pixels"][:, :16, :16]})
    for rows in (slice(None), [3], [0, 3]):
        np.testing.assert_array_equal(engine(rows_of(inputs, rows)), expected[rows])


def test_inputs_that_do_not_fit_are_refused(case):
    engine, given = load(case, threads=2), case.inputs()
    pixels = given["pixels"]
    if case.subject:
        mistakes = [
            ({"pixels": pixels[:, :40]}, "stride"),
            ({"mask": given["mask"][:, :, :32]}, "do not agree"),
            ({"parts": given["parts"][:, :4]}, "parts do not have the shape"),
            ({"keep": given["keep"] + 1}, "from 0 to 1"),
        ]
    else:
        mistakes = [
            ({"pixels": pixels[:, :23]}, "stride"),
            ({"pixels": pixels[:, :1, :1]}, "too small"),
            ({"pixels": pixels[:, :0]}, "empty"),
            ({"pixels": pixels[:, 0]}, "must be"),
        ]
    for mistake, cause in [*mistakes, ({"style": given["style"][:, :12]}, "do not agree")]:
        with pytest.raises(ValueError, match=cause):
            engine(given | mistake)


def test_a_plan_is_run_only_in_its_own_way(case):
    given = {port: case.inputs()[port] for port in ("pixels", "style")}
    if not case.subject:
        given |= dict.fromkeys(("mask", "parts", "keep"), np.zeros((6, 1), np.float32))
    with pytest.raises(ValueError, match="needs their masks" if case.subject else "takes no masks"):
        load(case)(given)


def test_weights_and_plans_that_do_not_fit_are_refused(case):
    name = "content_encoder.layers.1.conv.weight"
    with pytest.raises(ValueError, match=name):
        load(case, weights={**case.weights, name: case.weights[name][1:]})
    for field, value, cause in [("stride", 0, "shape"), ("inputs", 5, "one before it")]:
        manifest = copy.deepcopy(case.manifest)
        manifest["plan"]["content_encoder"][1][field] = value
        with pytest.raises(ValueError, match=cause):
            load(case, manifest=manifest)
