import os
import subprocess
import sys
from pathlib import Path

import pytest

from zstgan import _core
from zstgan.config import DEIT, PRESETS, amend
from zstgan.data.drawn import write_drawn_set

SMALL_PARTS = {"parts": 3, "part_size": 4, "guide": DEIT}


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ZSTGAN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and pictures."""
    if "ZSTGAN_TEST_DATA" not in os.environ:
        pytest.skip("ZSTGAN_TEST_DATA does not name the folder of public data")
    return Path(os.environ["ZSTGAN_TEST_DATA"])


@pytest.fixture(scope="session")
def drawn(tmp_path_factory):
    root = tmp_path_factory.mktemp("data") / "drawn"
    write_drawn_set(root, per_class=12, size=64)
    return root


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
def trained(drawn, tmp_path_factory):
    """The folder of a small model that has learned the drawn set from its captions."""
    from zstgan.training import train

    changes = {
        "architecture": {"size": 64, "width": 12, "style_size": 24, "hidden_width": 128, "critic_width": 16},
        "align": {"steps": 200},
        "translate": {"steps": 200},
        "subject_steps": 120,
    }
    return train(drawn, tmp_path_factory.mktemp("trained"), recipe=amend(PRESETS["small"], changes)).path


@pytest.fixture(scope="session")
def paper_model(drawn, tiny, tmp_path_factory):
    """The folder of a barely trained paper model that takes attributes."""
    from zstgan.training import train

    return train(
        drawn, tmp_path_factory.mktemp("paper"), recipe=tiny["paper"], descriptions="attributes"
    ).path


@pytest.fixture(scope="session")
def exported(trained, tmp_path_factory):
    from zstgan.export import export

    return export(trained, tmp_path_factory.mktemp("exported")).path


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
