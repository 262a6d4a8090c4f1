"""A run of `edge` from before instances and growth resumes, fine-tunes, translates and continues."""

import json
import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.config import amend
from zstgan.model.folder import ModelFolder
from zstgan.training import train
from zstgan.training.init.segmentation.labelling import read_others

THEN = {
    "architecture": {"instances": False, "grows": False},
    "translate": {"layout_weight": 80.0, "layout_kept": 0.8, "colour_weight": 0.0, "growth": 0.0},
}
NEWER_SETTINGS = {"instances", "grows", "kept_parts", "accent_parts", "rings", "generator", "colour_weight"}
NEWER_SETTINGS |= {"between_share", "growth", "outline_teacher", "group_photos", "continues", "stores_fp16"}


def stripped(settings):
    if not isinstance(settings, dict):
        return settings
    return {name: stripped(value) for name, value in settings.items() if name not in NEWER_SETTINGS}


@pytest.fixture(scope="module")
def run(drawn):
    return lambda out, recipe, **options: train(drawn, out, recipe=recipe, descriptions="none", **options)


@pytest.fixture(scope="module")
def older(run, tiny, tmp_path_factory):
    """Checkpoint version 3 and model format 2."""
    folder = run(tmp_path_factory.mktemp("older"), amend(tiny["edge"], THEN), steps=2).path
    checkpoint = torch.load(folder / "checkpoint.pt")
    torch.save(
        checkpoint | {"version": 3, "identity": stripped(checkpoint["identity"])}, folder / "checkpoint.pt"
    )
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest |= {"format_version": 2, "architecture": stripped(manifest["architecture"])}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return ModelFolder.open(folder)


def translates(model, drawn):
    translator, photo = Translator.load(model.path), Image.open(min(drawn.glob("*/*.png")))
    [result] = translator.translate(photo, translator.style(name=model.manifest.classes[0]), whole=True)
    return not np.array_equal(result, photo)


def test_it_translates(older, drawn):
    assert translates(older, drawn)


def test_it_resumes_with_todays_preset_more_than_once(older, run, tiny, tmp_path):
    folder = shutil.copytree(older.path, tmp_path / "run")
    for steps in (3, 4):
        manifest = run(folder, tiny["edge"], steps=steps).manifest
        assert manifest.provenance.steps == steps
    assert (manifest.architecture, manifest.style_space) == (
        older.manifest.architecture,
        older.manifest.style_space,
    )
    with pytest.raises(ZstganError, match="other settings"):
        run(folder, amend(tiny["edge"], {"translate": {"layout_weight": 5}}), steps=5)


def test_it_fine_tunes(older, run, tiny, drawn, tmp_path):
    child = run(tmp_path, amend(tiny["edge"], {"kind_of_subject": "same"}), steps=2, init=older.path)
    assert child.manifest.architecture == older.manifest.architecture
    assert child.manifest.style_space == older.manifest.style_space
    assert translates(child, drawn)


def test_continuing_keeps_its_styles_and_gains_instances_and_growth(older, run, tiny, drawn, tmp_path):
    recipe = amend(tiny["edge"], {"continues": True, "stores_fp16": True})
    child = run(tmp_path, recipe, steps=2, init=older.path)
    assert child.manifest.architecture.instances and child.manifest.plan.masked
    assert child.manifest.style_space == older.manifest.style_space
    assert child.manifest.classes == older.manifest.classes
    assert all(np.array_equal(child.class_styles[name], style) for name, style in older.class_styles.items())
    weights = safetensors.numpy.load_file(child.file("weights"))
    assert any(name.startswith("finder.box_head.") for name in weights)
    assert child.file("weights").stat().st_size < 0.55 * sum(4 * x.size for x in weights.values())
    assert translates(child, drawn)


def test_train_others_shows_the_segmenter_those_photos(cli, run, tiny, drawn, tmp_path, monkeypatch):
    (others := tmp_path / "others").mkdir()
    refusal = cli("train", "--data", drawn, "--others", others)
    assert refusal.returncode == 1 and "no images in" in refusal.stderr

    Image.new("RGB", (90, 70), (250, 0, 250)).save(others / "magenta.png")
    seen = []

    def watched(given):
        seen.append(read_others(given))
        return seen[-1]

    monkeypatch.setattr("zstgan.training.init.segmentation.distillation.read_others", watched)
    run(tmp_path / "run", tiny["edge"], steps=1, others=others)
    assert len(seen[0]) == 1 and (seen[0] == torch.tensor([250, 0, 250])).all()
