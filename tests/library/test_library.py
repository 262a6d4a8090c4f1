"""What libzstgan promises and refuses. test_conformance.py compares its results with Python's."""

import json
import os
import re
import shutil

import numpy as np
import pytest
import safetensors.numpy
from PIL import ExifTags, Image, ImageOps

from zstgan.model.folder import ModelFolder, publish, store_file
from zstgan.model.locate import open_model
from zstgan.native import core


def test_a_segmenter_needs_an_export(run):
    assert "segmenter needs an export" in run("from_c", open_model("flowers").path, "native", status=1).stderr


def test_the_promises_of_the_header_hold(backend, run, paper):
    run("contracts", paper, backend)


def test_the_promises_about_subjects_hold(backend, run, export_of, photos):
    pixels = np.asarray(Image.open(photos / "flower.png"))
    height, width, _ = pixels.shape
    levels = " ".join(map(str, pixels.ravel().tolist()))
    run("subject_contracts", export_of("flowers"), backend, width, height, stdin=levels)


def test_the_engine_cache_and_the_segmenters_shared_batches(run, tmp_path):
    run("internals", tmp_path)


@pytest.mark.parametrize(("version", "cause"), [(0, "no driver"), (11040, "too old: it runs CUDA 11.4,")])
def test_an_old_driver_is_told_from_none(version, cause, build, run, monkeypatch):
    driver = build / "tests/library/old_driver"
    if not driver.exists():
        pytest.skip("it needs the CUDA toolkit")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(driver), prepend=":")
    monkeypatch.setenv("DRIVER_VERSION", str(version))
    assert cause in run("find_gpu", status=1).stderr


@pytest.mark.skipif("tensorrt" not in os.environ.get("ZSTGAN_TEST_BACKENDS", ""), reason="it needs a GPU")
def test_device_buffers_equal_host_buffers(run, export_of):
    run("on_device", export_of("flowers-small"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"model": {"type": "Unigram"}}, 'the model "Unigram"'),
        ({"normalizer": None}, "no normalizer"),
        ({"pre_tokenizer": {"type": "Metaspace"}}, '"Metaspace"'),
        ({"post_processor": {"type": "RobertaProcessing"}}, '"RobertaProcessing"'),
        ({"added_tokens": [{"content": "tepal", "special": False}]}, '"tepal"'),
        ({"model": {"type": "WordPiece"}}, "is damaged"),
    ],
)
def test_a_tokenizer_of_another_kind_is_named(change, cause, run, photos, tmp_path):
    model = ModelFolder.open(shutil.copytree(open_model("flowers-small").path, tmp_path / "model"))
    bert = {
        "model": {
            "type": "WordPiece",
            "vocab": {},
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        "normalizer": {"type": "BertNormalizer"},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "added_tokens": [],
    }
    tokenizer = store_file(model.path, "tokenizer.json", json.dumps(bert | change).encode())
    text_files = {"text/tokenizer": tokenizer, "text/graph": store_file(model.path, "unread.onnx", b"")}
    publish(model.path, model.manifest, model.manifest.files | text_files)
    words = ["--text", "red petals", "--device", "cpu"]
    assert cause in run("translate", model.path, photos, tmp_path, *words, status=1).stderr


def test_a_style_says_how_its_sentence_was_read(run, export_of, photos, tmp_path):
    words = ["--text", "burgundy peonies", "--device", "cpu"]
    printed = run("translate", export_of("flowers"), photos, tmp_path, *words).stdout
    assert "Drawing burgundy. Not followed: 'peonies'." in printed


def test_a_sentence_needs_an_export(run, photos, tmp_path):
    model, words = open_model("flowers-small").path, ["--text", "red petals", "--device", "cpu"]
    assert "zstgan-cli export" in run("translate", model, photos, tmp_path, *words, status=1).stderr


def edit(change):
    def edit_manifest(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return edit_manifest


def without(*graphs):
    def drop_graphs(manifest):
        files = manifest["files"]
        manifest["files"] = {role: files[role] for role in files if role.partition("/")[2] not in graphs}

    return edit(drop_graphs)


def unchecked_and_two_levels_off(folder):
    model = ModelFolder.open(folder)
    stored = safetensors.numpy.load(model.file("expected").read_bytes())
    stored["redraw/0/output"][0, 0, 0, 0] ^= 2
    expected = store_file(folder, "expected.safetensors", safetensors.numpy.save(stored))
    publish(folder, model.manifest, model.manifest.files | {"expected": expected})
    edit(lambda manifest: manifest["exports"]["onnx-fp32"].update(status="built, not run"))(folder)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: os.truncate(next(folder.glob("onnx/redraw*")), 100), "checksum"),
        (lambda folder: next(folder.glob("styles*")).unlink(), "is missing"),
        (lambda folder: os.truncate(folder / "manifest.json", 100), "manifest.json is damaged"),
        (lambda folder: (folder / "manifest.json").unlink(), "not a model folder"),
        (edit(lambda manifest: manifest.update(format_version=99)), "format 99"),
        (edit(lambda manifest: manifest["plan"].update(stride=0)), "stride cannot be 0"),
        (edit(lambda manifest: manifest["split"]["seen"].pop()), "do not match its manifest"),
        (edit(lambda manifest: manifest["files"]["styles"].update(path="../styles")), "outside"),
        (
            edit(lambda manifest: manifest["files"].update(styles=manifest["files"]["onnx-fp32/generator"])),
            "is damaged",
        ),
        (edit(lambda manifest: manifest.update(exports={})), "export --onnx"),
        (unchecked_and_two_levels_off, "does not give the expected output"),
    ],
)
def test_damage_is_named(damage, cause, run, paper, tmp_path):
    folder = shutil.copytree(paper, tmp_path / "model")
    damage(folder)
    assert cause in run("from_c", folder, "onnx", status=1).stderr


@pytest.mark.parametrize(
    ("model", "absent"),
    [
        ("flowers", ["content_encoder", "generator"]),
        ("flowers-small", ["content_encoder", "generator"]),
        ("flowers-small", ["redraw"]),  # as in format 1
    ],
    ids=["subjects", "whole frames", "two graphs"],
)
def test_graphs_are_within_a_level_of_the_native_engine(
    model, absent, graph_backend, run, export_of, photos, tmp_path
):
    folder = shutil.copytree(export_of(model), tmp_path / "model")
    without(*absent)(folder)
    photo, size = tmp_path / "photo.png", ModelFolder.open(folder).manifest.architecture.size
    Image.open(photos / "nested/square.png").resize((size, size)).save(photo)  # So nothing is enlarged.

    def redrawn(name):
        run("translate", folder, photo, tmp_path / name, "--class", "rose", "--whole", "--backend", name)
        return np.asarray(Image.open(tmp_path / name / "photo.png.png"), dtype=int)

    expected = redrawn("native")
    errors = redrawn(graph_backend) - expected
    if model == "flowers" and core.native_precision() == "int16":  # The compositor sharpens rounded outlines.
        assert np.square(errors).mean() <= 0.65  # 50 dB
    else:
        assert np.abs(errors).max() <= 1
    assert np.abs(expected - Image.open(photo)).max() > 30


def test_the_native_backend_needs_no_export_but_for_examples(run, paper_model, photos, tmp_path):
    ending = run("translate", paper_model, photos, tmp_path, "--class", "red star", "--device", "cpu")
    assert "Backend native" in ending.stdout
    like = ["--like", photos / "flower.png", "--device", "cpu"]
    assert "needs an export" in run("translate", paper_model, photos, tmp_path, *like, status=1).stderr

    folder = shutil.copytree(paper_model, tmp_path / "model")
    edit(lambda manifest: manifest["plan"]["content_encoder"][0].update(kernel=5))(folder)
    assert "do not match its manifest" in run("from_c", folder, "native", status=1).stderr


def test_what_was_not_run_loads_if_it_is_right(run, paper, tmp_path):
    folder = shutil.copytree(paper, tmp_path / "model")
    edit(lambda manifest: manifest["exports"]["onnx-fp32"].update(status="built, not run"))(folder)
    run("from_c", folder, "onnx", stdin="0 " * ModelFolder.open(folder).manifest.descriptions.size)


def test_mistakes_are_named(run, paper, photos, tmp_path):
    for words, cause in [
        (["--text", "red petals"], "trained with captions"),
        (["--class", "red star", "--backend", "best"], "no backend 'best'"),
        (["--class", "red star", "--device", "cuda:x"], "no device 'cuda:x'"),
        (["--class", "red star", "--backend", "torchscript", "--device", "cuda:99"], "torchscript|cuda:99"),
        (["--class", "red star", "--backend", "tensorrt", "--device", "cpu"], "tensorrt backend"),
    ]:
        assert re.search(cause, run("translate", paper, photos, tmp_path, *words, status=1).stderr)


def test_the_example_turns_photos_upright_and_goes_on_past_a_bad_one(run, paper, photos, tmp_path):
    photo = Image.open(photos / "flower.png").resize((60, 40))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = orientation
        photo.save(tmp_path / f"{orientation}.jpg", exif=exif, quality=100, subsampling=0)
        ImageOps.exif_transpose(Image.open(tmp_path / f"{orientation}.jpg")).save(
            tmp_path / f"{orientation}.png"
        )
    (tmp_path / "0.jpg").write_bytes(b"not an image")

    ending = run("translate", paper, tmp_path, tmp_path / "out", "--class", "red star", status=1)
    assert "Skipped 0.jpg" in ending.stderr
    for orientation in range(1, 9):
        turned, upright = (Image.open(tmp_path / f"out/{orientation}.{kind}.png") for kind in ("jpg", "png"))
        assert np.abs(np.asarray(turned, dtype=int) - upright).mean() < 0.5
