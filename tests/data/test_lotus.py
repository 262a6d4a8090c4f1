"""Flowers-102 publishes one name twice over: "lotus lotus"."""

import io
import json

import numpy as np
import pytest
import scipy.io

from zstgan import Translator
from zstgan.config import Recipe
from zstgan.data import flowers
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select


def test_it_is_named_once_and_a_run_that_knew_the_double_name_is_the_same_run(make, monkeypatch):
    labels = io.BytesIO()
    scipy.io.savemat(labels, {"labels": np.repeat([78, 79], 20)[None]})
    names = json.dumps({78: "lotus lotus", 79: "pica pica"})
    images = [f"jpg/image_{number:05d}.jpg" for number in range(1, 41)]
    root = make(*images, files={"imagelabels.mat": labels.getvalue(), "cat_to_name.json": names})
    now = select(read_catalogue(root), Recipe(), 0, ["none"], None)
    monkeypatch.setattr(flowers, "with_plain_lotus", lambda catalogue: catalogue)
    before = select(read_catalogue(root), Recipe(), 0, ["none"], None)
    assert (now.partition.split.seen, before.partition.split.seen[0]) == (
        ("lotus", "pica pica"),
        "lotus lotus",
    )
    assert now.identity() == before.identity()
    assert now.partition.split.held_out == before.partition.split.held_out


@pytest.mark.parametrize("model", ["flowers", "flowers-small"])
def test_both_names_find_a_built_in_class(model):
    translator = Translator.load(model)
    assert {translator.style(name=typed).label for typed in ("lotus", "Lotus_lotus")} == {"lotus"}
