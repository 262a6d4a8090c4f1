import json
import os
import shutil

import pytest
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.model.folder import ModelFolder, publish, store_file
from zstgan.model.locate import open_model


@pytest.fixture
def folder(paper_model, tmp_path):
    return shutil.copytree(paper_model, tmp_path / "model")


def edit_manifest(folder, **changes):
    file = folder / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: os.truncate(next(folder.glob("weights*")), 100), "checksum"),
        (lambda folder: next(folder.glob("weights*")).unlink(), "is missing"),
        (lambda folder: os.truncate(folder / "manifest.json", 100), "manifest.json is damaged"),
        (lambda folder: (folder / "manifest.json").unlink(), "not a model folder"),
        (lambda folder: edit_manifest(folder, format_version=99), "format 99"),
        (lambda folder: edit_manifest(folder, files={"weights": {"path": "../w", "sha256": ""}}), "outside"),
    ],
)
def test_damage_is_named(damage, cause, folder):
    damage(folder)
    with pytest.raises(ZstganError, match=cause):
        Translator.load(folder)


def test_stored_styles_of_other_classes_are_named(folder):
    edit_manifest(folder, split={"seen": ["one"], "unseen": [], "held_out": []})
    with pytest.raises(ZstganError, match="do not match its manifest"):
        Translator.load(folder).style(name="one")


def test_a_manifest_with_the_field_preprocessing_opens(folder):
    expected = ModelFolder.open(folder).manifest
    edit_manifest(folder, preprocessing={"centre": 127.5, "scale": 127.5})
    assert ModelFolder.open(folder).manifest == expected


def test_the_newest_run_is_the_default_model(paper_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for age, name in enumerate(["b", "a", "c"]):
        os.utime(shutil.copytree(paper_model, tmp_path / "runs" / name) / "manifest.json", (0, 1000 - age))
    assert open_model().path.name == "b"


def test_a_loaded_model_outlasts_the_next_save_of_its_run(tmp_path):
    run = shutil.copytree(open_model("flowers").path, tmp_path / "run")
    loaded, intact = (Translator.load(model, device="cpu") for model in (run, "flowers"))
    manifest = loaded.model.manifest
    publish(run, manifest, {role: store_file(run, "newer.bin", b"") for role in manifest.files})
    assert len(list(run.iterdir())) == 2
    for target in ({"name": "rose"}, {"text": "red"}, {"like": Image.new("RGB", (9, 9)), "whole": True}):
        assert (loaded.style(**target).vector == intact.style(**target).vector).all()


def test_every_class_has_a_stored_style_unseen_first(paper_model):
    model = ModelFolder.open(paper_model)
    assert len(model.class_styles) == 15
    assert tuple(model.class_styles)[:3] == model.manifest.split.unseen
