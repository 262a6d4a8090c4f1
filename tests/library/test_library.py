"""Runs the programs that .ci/steps/library.sh builds against an installed libzstgan."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.export import export
from zstgan.model.folder import ModelFolder
from zstgan.model.style import Style
from zstgan.runtime.backends.choice import open_style_encoders

BUILDS = [Path(folder) for folder in os.environ.get("ZSTGAN_TEST_BUILDS", "").split(":") if folder]
BACKENDS = os.environ.get("ZSTGAN_TEST_BACKENDS", "native:onnx:torchscript").split(":")

pytestmark = pytest.mark.skipif(not BUILDS, reason="ZSTGAN_TEST_BUILDS names no build of libzstgan")


@pytest.fixture(params=BUILDS, ids=lambda build: build.name)
def run(request):
    def run_program(name, *words, status=0, stdin=None):
        project = "csrc/examples" if name == "translate" else "tests/library"
        command = [request.param / project / name, *map(str, words)]
        ending = subprocess.run(command, input=stdin, capture_output=True, text=True)
        assert "Sanitizer" not in ending.stderr
        assert ending.returncode == status, ending.stderr
        return ending

    return run_program


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return {
        precision: export(
            "flowers-small", tmp_path_factory.mktemp(precision), torchscript=True, precision=precision
        ).path
        for precision in ("fp32", "fp16")
    }


@pytest.fixture(scope="module")
def flowers(tmp_path_factory):
    return export("flowers", tmp_path_factory.mktemp("flowers"), torchscript=True).path


@pytest.fixture(scope="module")
def paper(paper_model, tmp_path_factory):
    return export(paper_model, tmp_path_factory.mktemp("paper_export"), torchscript=True).path


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder, flower = tmp_path_factory.mktemp("photos"), Image.fromarray(load_sample_image("flower.jpg"))
    (folder / "nested").mkdir()
    flower.resize((409, 301)).save(folder / "flower.png")
    flower.crop((100, 0, 527, 427)).resize((128, 128)).save(folder / "nested/square.png")
    return folder


def difference(result, expected):
    """The largest in levels, and the PSNR."""
    errors = np.asarray(result, dtype=int) - expected
    return np.abs(errors).max(), 10 * np.log10(255**2 / max(np.square(errors).mean(), 1e-9))


@pytest.mark.parametrize("precision", ["fp32", "fp16"])
@pytest.mark.parametrize("backend", BACKENDS)
def test_cxx_and_python_agree_with_pytorch(backend, precision, run, small, photos, tmp_path):
    reference = Translator.load("flowers-small", "torch", "cpu")
    example, names = photos / "flower.png", reference.classes[:2]
    styles = [reference.style(like=example), *(reference.style(name=name) for name in names)]
    styles[2].save(tmp_path / "style.json")
    blend = Style(np.mean([style.vector for style in styles], axis=0), styles[0].space, "blend")
    targets = ["--like", example, "--class", names[0], "--style", tmp_path / "style.json"]

    printed = run("translate", small[precision], photos, tmp_path, *targets, "--backend", backend).stdout
    assert f"Backend {backend}" in printed
    assert f"precision {'fp32' if backend == 'native' else precision}" in printed
    for name in ("flower.png", "nested/square.png"):
        results = {"C++": Image.open(tmp_path / f"{name}.png")}
        if backend != "tensorrt":  # Python needs engines in the folder; C++ has built its own.
            [results["Python"]] = Translator.load(small[precision], backend).translate(photos / name, blend)
        [expected] = reference.translate(photos / name, blend)
        for language, result in results.items():
            largest, decibels = difference(result, expected)
            print(f"{language} {backend} {precision} {name}: {largest} levels, {decibels:.1f} dB")
            assert decibels >= (70 if precision == "fp32" else 40)
            if precision == "fp32" and name == "nested/square.png":  # Enlarging can magnify a difference.
                assert largest <= 1


@pytest.fixture(scope="module")
def reference():
    return Translator.load("flowers", "torch", "cpu")


@pytest.mark.parametrize("backend", BACKENDS)
def test_subjects_are_redrawn_as_in_python(backend, run, flowers, reference, photos, tmp_path):
    photo, example = tmp_path / "photo.png", photos / "flower.png"
    Image.fromarray(load_sample_image("flower.jpg")[..., [0, 2, 1]]).save(photo)
    run("translate", flowers, photo, tmp_path, "--like", example, "--backend", backend, "--save-masks")

    [expected] = reference.translate(photo, reference.style(like=example))
    result, mask = (np.asarray(Image.open(f"{photo}.{suffix}")) for suffix in ("png", "mask.png"))
    largest, decibels = difference(result, expected)
    print(f"C++ {backend} fp32 subjects: {largest} levels, {decibels:.1f} dB")
    assert decibels >= 60
    assert difference(mask, np.max([found.mask for found in reference.find(photo)], axis=0))[1] >= 60
    changed = (result != Image.open(photo)).any(axis=2)
    assert changed.mean() > 0.05
    assert not changed[mask == 0].any()


@pytest.mark.parametrize("where", ["box", "mask", "whole"])
def test_where_and_keep_mean_what_they_do_in_python(where, run, flowers, reference, photos, tmp_path):
    photo, name, mask = photos / "flower.png", reference.classes[0], Image.new("L", (409, 301))
    mask.paste(255, (150, 100, 250, 220))
    mask.save(tmp_path / "mask.png")
    words, value = {
        "box": (["--box", "90,40,130,230"], (90, 40, 130, 230)),
        "mask": (["--mask", tmp_path / "mask.png"], mask),
        "whole": (["--whole"], True),
    }[where]
    run(
        "translate",
        flowers,
        photo,
        tmp_path,
        "--class",
        name,
        *words,
        "--keep",
        0.1,
        "--backend",
        BACKENDS[0],
    )
    [expected] = reference.translate(photo, reference.style(name=name), keep=0.1, **{where: value})
    assert difference(Image.open(tmp_path / "flower.png.png"), expected)[1] >= 60


def test_a_finder_needs_an_export(run, reference):
    assert (
        "finder needs an export" in run("from_c", reference.model.path, "native", stdin="", status=1).stderr
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_promises_of_the_header_hold(backend, run, paper):
    run("contracts", paper, backend)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_promises_about_subjects_hold(backend, run, flowers, photos):
    pixels = np.asarray(Image.open(photos / "flower.png"))
    height, width, _ = pixels.shape
    run("subject_contracts", flowers, backend, width, height, stdin=" ".join(map(str, pixels.ravel())))


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_description_gives_pythons_style_from_c(backend, run, paper, paper_model):
    model = ModelFolder.open(paper_model)
    description = np.linspace(0, 1, model.manifest.descriptions.size, dtype=np.float32)
    noise = np.zeros((1, model.manifest.architecture.noise_size), np.float32)
    [expected] = open_style_encoders(model).from_descriptions(description[None], noise)
    printed = run("from_c", paper, backend, stdin=" ".join(map(str, description))).stdout
    np.testing.assert_allclose(np.float32(printed.split()), expected, atol=1e-4)


@pytest.mark.skipif("tensorrt" not in BACKENDS, reason="it needs a GPU")
def test_device_buffers_equal_host_buffers(run, small):
    run("on_device", small["fp32"])


def edit(change):
    def edit_manifest(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return edit_manifest


def unchecked_with_a_wrong_graph(manifest):
    manifest["exports"]["onnx-fp32"]["status"] = "built, not run"
    manifest["files"]["onnx-fp32/content_encoder"] = manifest["files"]["onnx-fp32/visual_encoder"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: os.truncate(next(folder.glob("onnx/generator*")), 100), "checksum"),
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
        (edit(unchecked_with_a_wrong_graph), "does not give the expected output"),
    ],
)
def test_damage_is_named(damage, cause, run, paper, tmp_path):
    folder = shutil.copytree(paper, tmp_path / "model")
    damage(folder)
    assert cause in run("from_c", folder, "onnx", stdin="", status=1).stderr


def test_the_native_backend_needs_no_export_but_for_the_style_encoders(run, paper_model, photos, tmp_path):
    ending = run("translate", paper_model, photos, tmp_path, "--class", "red star", "--device", "cpu")
    assert "Backend native" in ending.stdout
    like = ["--like", photos / "flower.png", "--device", "cpu"]
    assert "needs an export" in run("translate", paper_model, photos, tmp_path, *like, status=1).stderr

    folder = shutil.copytree(paper_model, tmp_path / "model")
    edit(lambda manifest: manifest["plan"]["content_encoder"][0].update(kernel=5))(folder)
    assert "do not match its manifest" in run("from_c", folder, "native", stdin="", status=1).stderr


def test_what_was_not_run_loads_if_it_is_right(run, paper, tmp_path):
    folder = shutil.copytree(paper, tmp_path / "model")
    edit(lambda manifest: manifest["exports"]["onnx-fp32"].update(status="built, not run"))(folder)
    run("from_c", folder, "onnx", stdin="0 " * ModelFolder.open(folder).manifest.descriptions.size)


def test_mistakes_are_named(run, paper, photos, tmp_path):
    Style(np.zeros(24, np.float32), "another", "style").save(tmp_path / "other.json")
    for words, cause in [
        (["--style", tmp_path / "other.json"], "another model"),
        (["--style", photos / "flower.png"], "not a style file"),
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
    (tmp_path / "0.jpg").write_bytes(b"not a picture")

    ending = run("translate", paper, tmp_path, tmp_path / "out", "--class", "red star", status=1)
    assert "Skipped 0.jpg" in ending.stderr
    for orientation in range(1, 9):
        turned, upright = (Image.open(tmp_path / f"out/{orientation}.{kind}.png") for kind in ("jpg", "png"))
        assert np.abs(np.asarray(turned, dtype=int) - upright).mean() < 0.5
