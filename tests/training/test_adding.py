"""`--steps 0`, with the built-in `flowers`."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator, ZstganError
from zstgan.model.locate import open_model
from zstgan.training import add_classes

WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from zstgan.cli.main import main; main()"


def folder_of(root, images):
    flower = Image.fromarray(load_sample_image("flower.jpg"))
    for name, shows_flower in images.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (flower if shows_flower else Image.new("RGB", (64, 64), "grey")).save(root / name)
    return root


def test_classes_are_added_without_torch_and_all_else_stays(tmp_path):
    images = {"dahlia/a.jpg": True, "dahlia/wall.jpg": False, "Rose/a.jpg": True, "Rose/b.jpg": True}
    root = folder_of(tmp_path / "mine", images | {"sunflower/wall.jpg": False})
    (root / "Rose/broken.jpg").write_bytes(b"broken")
    words = ["train", "--init", "flowers", "--data", "mine", "--steps", "0"]
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH, *words], cwd=tmp_path, text=True)
    for note in ("'dahlia/wall.jpg'", "Rose/broken.jpg", "replace its 'rose'.", "the class 'sunflower'"):
        assert note in said

    parent, child = open_model("flowers"), open_model(tmp_path / "runs/mine")
    assert set(child.manifest.classes) == {*parent.manifest.classes, "dahlia", "Rose"} - {"rose"}
    assert "dahlia" in child.manifest.split.unseen and "Rose" in child.manifest.split.seen
    assert child.manifest.files | {"styles": None} == parent.manifest.files | {"styles": None}
    for name in set(parent.manifest.classes) - {"rose"}:
        assert np.array_equal(child.class_styles[name], parent.class_styles[name])
    ours, theirs = Translator.load(child.path), Translator.load("flowers")
    example = ours.styles.checked(theirs.style(like=root / "dahlia/a.jpg"))
    np.testing.assert_allclose(ours.style(name="dahlia").vector, example.vector, atol=1e-4)
    assert np.array_equal(*(each.style(text="a flower with red petals").vector for each in (ours, theirs)))


def test_one_image_will_do_and_only_the_same_data_may_replace_the_result(tmp_path):
    mine, other = (folder_of(tmp_path / name, {"dahlia/a.jpg": True}) for name in ("mine", "other"))
    for _ in range(2):
        assert add_classes(mine, tmp_path / "run", init="flowers").manifest.classes[0] == "dahlia"
    with pytest.raises(ZstganError, match="holds a model"):
        add_classes(other, tmp_path / "run", init="flowers")
    with pytest.raises(ZstganError, match="is the model to start from"):
        add_classes(mine, tmp_path / "run", init=tmp_path / "run")


def test_another_kind_of_subject_is_refused_with_advice(cli, tmp_path):
    folder_of(tmp_path / "walls", {"grey/a.jpg": False})
    result = cli("train", "--init", "flowers", "--data", "walls", "--steps", 0)
    assert result.returncode == 1 and "0 of 1" in result.stderr and "--minutes 30" in result.stderr
    assert not (tmp_path / "runs").exists()
    assert "so give both" in cli("train", "--data", "walls", "--steps", 0).stderr
