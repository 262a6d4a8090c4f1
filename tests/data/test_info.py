import re
import shutil

from zstgan import ops


def test_data_is_described_with_what_was_skipped(cli, make):
    files = {"[b]owl/1.txt": "brown", "wren/captions.txt": "small", "wren/2.jpg": "broken", "notes.pdf": ""}
    root = make("[b]owl/1.jpg", "[b]owl/2.jpg", "wren/1.jpg", "hen/1.jpg", files=files)
    result = cli("info", "--data", root, "--unseen", "hen")
    assert result.returncode == 0
    for line in (
        r"Images +4 in 3 classes",
        r" +2 +1 +no +seen +\[b\]owl",
        r" +1 +0 +no +unseen +hen",
        r"Skipped wren/2.jpg: it cannot be read.*",
        r"Skipped notes.pdf: .*",
        r"data: 3 images of 2 classes \(0 more held out\), described by captions.",
    ):
        assert re.search(f"^{line}$", result.stdout, re.MULTILINE), line


def test_data_that_cannot_train_is_still_described(cli, make):
    result = cli("info", "--data", make("owl/1.jpg", "wren/1.jpg", files={"owl/1.txt": "brown"}))
    assert result.returncode == 1
    assert "2 in 2 classes" in result.stdout
    assert "no captions for the training images of 'wren'" in result.stderr


def test_a_model_is_described_and_checked(cli, paper_model, tmp_path):
    model = shutil.copytree(paper_model, tmp_path / "model")
    described = cli("info", "--model", model).stdout
    assert re.search(r"Unseen \(3\) +blue disc, red star, yellow square", described)
    assert "--attributes" in described
    assert "--text" not in described
    next(model.glob("weights*")).write_bytes(b"other")
    assert "damaged" in cli("info", "--model", model).stderr


def test_the_install_is_described(cli):
    assert re.search(f"CPU kernels +{ops.native_instruction_set()}", cli("info").stdout)


def test_options_that_do_not_go_together_are_wrong_usage(cli):
    assert cli("info", "--unseen", "owl").returncode == 2
