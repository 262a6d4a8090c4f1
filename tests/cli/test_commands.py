import shutil
from pathlib import Path

import pytest
from PIL import Image

TINY = """
subject_steps = 8
[architecture]
size = 32
width = 8
style_size = 24
"""


def test_train_export_and_translate_work_typed_in_a_row(cli, drawn):
    Path("tiny.toml").write_text(TINY)
    training = cli("train", "--steps", 3, "--config", "tiny.toml")
    assert training.returncode == 0
    assert "drawn set" in training.stdout
    assert "zstgan-cli export --model runs/drawn --onnx" in training.stdout
    assert cli("export", "--onnx").returncode == 0
    assert Path("exports/drawn/onnx").is_dir()

    translation = cli("translate", "--batch", drawn / "red star")
    assert translation.stdout.startswith("Model runs/drawn, backend ")
    sheets = list(Path("translated").glob("*.png"))
    assert len(sheets) == 12
    assert Image.open(sheets[0]).width > 6 * 64


def test_every_picture_of_a_folder_gets_its_own_output(cli, trained, drawn):
    Path("photos/nested").mkdir(parents=True)
    for name in ("a.jpg", "a.png", "nested/a.png"):
        Image.open(drawn / "red star/000.png").save(f"photos/{name}")
    Path("photos/[broken].jpg").write_text("not a picture")

    result = cli(
        "translate", "--batch", "photos", "--text", "a blue disc", "--model", trained, "--out", "new/out"
    )
    assert result.returncode == 1
    assert "[broken].jpg" in result.stdout
    assert len(list(Path("new/out").rglob("*.png"))) == 3


def test_an_input_is_never_replaced(cli, trained, drawn):
    before = Path(shutil.copy(drawn / "red star/000.png", "a.png")).read_bytes()
    result = cli("translate", "a.png", "--class", "blue disc", "--model", trained, "--out", ".")
    assert result.returncode == 1
    assert Path("a.png").read_bytes() == before


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["translate"], 2, "--batch"),
        (["translate", "a.png", "--text", "red", "--class", "rose"], 2, "--text"),
        (["train", "--minutes", 1, "--steps", 1], 2, "not both"),
        (["train", "--data", "nowhere"], 1, "no data folder nowhere"),
        (["train", "--config", "nowhere.toml"], 1, "nowhere.toml"),
        (["export", "--model", "nowhere"], 1, "no model 'nowhere'"),
    ],
)
def test_a_mistake_gets_its_cause_and_status(words, status, cause, cli):
    result = cli(*words)
    assert result.returncode == status
    assert cause in result.stderr
