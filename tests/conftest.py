import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from zstgan import _core
from zstgan.config import DEIT, PRESETS, amend
from zstgan.data.drawn import write_drawn_set
from zstgan.io.locks import locked_folder

SMALL_PARTS = {"parts": 3, "part_size": 4, "guide": DEIT}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZSTGAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and images."""
    if "ZSTGAN_TEST_DATA" not in os.environ:
        pytest.skip("ZSTGAN_TEST_DATA does not name the folder of public data")
    return Path(os.environ["ZSTGAN_TEST_DATA"])


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """`built_once(name, build)` is a folder that `build` fills once for all workers. Copy it to change it."""
    base = tmp_path_factory.getbasetemp()
    common = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "built"

    def folder(name, build):
        place = common / name
        place.mkdir(parents=True, exist_ok=True)
        with locked_folder(place):
            if not (place / "done").exists():
                shutil.rmtree(place / name, ignore_errors=True)  # Left by a build that failed.
                build(place / name)
                (place / "done").touch()
        return place / name

    return folder


@pytest.fixture(scope="session")
def drawn(built_once):
    return built_once("drawn", lambda root: write_drawn_set(root, per_class=12, size=64))


@pytest.fixture(scope="session")
def tiny():
    """Every preset, shrunk until a run of a few steps takes a second or two."""
    shape = {"size": 32, "width": 8, "style_size": 24, "hidden_width": 64, "critic_width": 8}
    common = {"subject_steps": 8, "precision": "fp32", "translate": {"steps": 10, "batch_size": 4}}
    recipes = {
        name: amend(
            recipe, {"architecture": shape | SMALL_PARTS, "align": {"steps": 20, "batch_size": 16}, **common}
        )
        for name, recipe in PRESETS.items()
    }
    return recipes | {"edge": amend(recipes["edge"], {"architecture": {"size": 64}, "teacher_pictures": 32})}


@pytest.fixture(scope="session")
def trained(drawn, built_once):
    """The folder of a small model that has learned the drawn set from its captions."""
    from zstgan.training import train

    changes = {
        "architecture": {"size": 64, "width": 12, "style_size": 24, "hidden_width": 128, "critic_width": 16},
        "align": {"steps": 200},
        "translate": {"steps": 200},
        "subject_steps": 120,
    }
    return built_once("trained", lambda out: train(drawn, out, recipe=amend(PRESETS["small"], changes)))


@pytest.fixture(scope="session")
def tiny_model(drawn, tiny, built_once):
    """`tiny_model(preset)` is the folder of a barely trained model that takes attributes."""
    from zstgan.training import train

    return lambda preset: built_once(
        preset, lambda out: train(drawn, out, recipe=tiny[preset], descriptions="attributes")
    )


@pytest.fixture(scope="session")
def paper_model(tiny_model):
    return tiny_model("paper")


@pytest.fixture(scope="session")
def tiny_export(tiny_model, built_once):
    """`tiny_export(preset, precision)` is the folder of that model's ONNX and TorchScript graphs."""
    from zstgan.export import export

    return lambda preset, precision: built_once(
        f"{preset}_{precision}",
        lambda out: export(tiny_model(preset), out, torchscript=True, precision=precision),
    )


@pytest.fixture(scope="session")
def exported(trained, built_once):
    from zstgan.export import export

    return built_once("exported", lambda out: export(trained, out, precision="fp32"))


@pytest.fixture(params=_core.instruction_sets())
def instruction_set(request):
    """Runs a test once for each build of the kernels that this CPU has."""
    default = _core.instruction_set()
    _core.select_instruction_set(request.param)
    yield request.param
    _core.select_instruction_set(default)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command line in this process, from an empty folder."""
    from zstgan.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["zstgan-cli", *map(str, words)])
        with pytest.raises(SystemExit) as ending:
            main()
        return subprocess.CompletedProcess(words, ending.value.code, *capsys.readouterr())

    return run
