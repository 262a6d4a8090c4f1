"""With torch hidden from this process. A real plain install is tried by .ci/check_installs.py."""

import shutil
import sys

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.data.published import read_mat
from zstgan.model.folder import publish
from zstgan.model.locate import open_model

INSTALL = 'pip install ".[train]"'


@pytest.fixture
def plain(monkeypatch):
    for module in ("torch", "scipy"):
        monkeypatch.setitem(sys.modules, module, None)


@pytest.mark.parametrize(
    "words",
    [
        ["train"],
        ["export"],
        ["evaluate", "--data", "."],
        ["bench"],
        ["translate", "a.png", "--class", "rose", "--backend", "torch"],
        ["translate", "a.png", "--class", "rose", "--device", "cuda"],
    ],
)
def test_a_command_names_the_line_that_installs_its_extra(words, cli, plain):
    ending = cli(*words)
    [line] = ending.stderr.splitlines()
    assert ending.returncode == 1 and INSTALL in line


def test_a_heic_photo_names_the_line_and_the_others_are_done(cli, monkeypatch, tmp_path):
    (tmp_path / "in").mkdir()
    pillow_heif.from_pillow(Image.new("RGB", (32, 32))).save(tmp_path / "in/a.heic")
    Image.new("RGB", (32, 32)).save(tmp_path / "in/b.jpg")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    ending = cli("translate", "--batch", "in", "--class", "rose", "--model", "flowers-small", "--size", 32)
    [line] = ending.stderr.splitlines()
    assert ending.returncode == 1 and "a.heic" in line and 'pip install ".[heic]"' in line
    assert (tmp_path / "translated/b.jpg").exists()


def test_info_needs_no_extra(cli, plain):
    ending = cli("info")
    assert ending.returncode == 0 and "CPU kernels" in ending.stdout and INSTALL in ending.stdout


def test_a_matlab_file_names_the_line(plain, tmp_path):
    with pytest.raises(ZstganError, match=r"labels\.mat needs the extra \[train\]"):
        read_mat(tmp_path / "labels.mat", "labels")


def test_a_machine_with_a_gpu_and_no_torch_translates_on_its_cpu(plain, monkeypatch):
    monkeypatch.setattr("zstgan.runtime.backends.choice.driver_version", lambda: (13, 0))
    assert Translator.load("flowers").backend.name == "native"


@pytest.mark.parametrize("name", ["flowers-small", "birds-small", "paper"])
@pytest.mark.parametrize("instruction_set", ["portable"], indirect=True)  # It stays in fp32, as torch does.
def test_a_folder_with_no_graph_of_its_visual_encoder_gives_the_same_style_by_torch(
    name, instruction_set, request, tmp_path
):
    model = open_model(request.getfixturevalue("paper_model") if name == "paper" else name)
    older = shutil.copytree(model.path, tmp_path / "older")
    publish(older, model.manifest, {role: model.manifest.files[role] for role in ("weights", "styles")})
    photo = Image.fromarray(np.random.default_rng(0).integers(256, size=(9, 9, 3), dtype=np.uint8))
    expected = Translator.load(older, device="cpu").style(like=photo).vector

    request.getfixturevalue("plain")
    actual = Translator.load(model.path, device="cpu").style(like=photo).vector
    np.testing.assert_allclose(actual, expected, atol=1e-3)
    with pytest.raises(ZstganError, match=r"older model .* needs the extra \[train\]"):
        Translator.load(older, device="cpu").style(like=photo)
