import json

import numpy as np
import pytest

from zstgan import Style, ZstganError

FIELDS = {"format_version": 1, "style_space": "abc", "label": "x", "vector": [1.5]}


def test_a_style_comes_back_exactly_also_after_an_editor_saved_it(tmp_path):
    style, path = (
        Style(np.random.default_rng(0).standard_normal(9, np.float32), "abc", 'röd "ros"'),
        tmp_path / "s",
    )
    style.save(path)
    path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    loaded = Style.load(path)
    assert (loaded.vector.tobytes(), loaded.space, loaded.label) == (
        style.vector.tobytes(),
        "abc",
        style.label,
    )


def test_keep_is_stored_and_format_1_has_none(tmp_path):
    for keep in (0.3, 0, None):
        Style(np.ones(2, np.float32), "abc", "x", keep).save(tmp_path / "s")
        assert Style.load(tmp_path / "s").keep == keep
    (tmp_path / "s").write_text(json.dumps(FIELDS))
    assert Style.load(tmp_path / "s").keep is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "format_version"),
        ({"keep": 1.5}, "keep"),
        ({"keep": "1"}, "keep"),
        ({"vector": []}, "vector"),
        ({"vector": [float("nan")]}, "vector"),
        ({"vector": [1e300]}, "vector"),
        ({"label": "x" * 2**20}, "larger than 1 MB"),
    ],
)
def test_a_bad_style_file_is_explained(change, cause, tmp_path):
    (tmp_path / "s").write_text(json.dumps(FIELDS | change))
    with pytest.raises(ZstganError, match=f"not a style file.*{cause}"):
        Style.load(tmp_path / "s")
