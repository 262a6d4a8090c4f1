"""Whole runs on the kinds of data that people have."""

import shutil

import numpy as np
import pytest
import safetensors.numpy

from zstgan import Translator, ZstganError
from zstgan.config import amend
from zstgan.data.drawn import UNSEEN
from zstgan.model.folder import ModelFolder
from zstgan.training import train


def weights(model):
    return safetensors.numpy.load_file(model.file("weights"))


def furthest(model, other, network):
    ours, theirs = weights(model), weights(other)
    return max(np.abs(ours[key] - theirs[key]).max() for key in ours if key.startswith(network))


def files_in(root):
    return {path: path.stat().st_mtime_ns for path in [root, *root.rglob("*")]}


def take(drawn, root, counts):
    for name, count in counts.items():
        (root / name).mkdir(parents=True)
        for number in range(count):
            shutil.copy(drawn / name / f"{number:03d}.png", root / name)
    return root


@pytest.fixture(scope="module")
def parent(tiny_model):
    return ModelFolder.open(tiny_model("small"))


def test_a_small_uneven_set_with_a_broken_image_trains(drawn, tiny, tmp_path):
    root = take(drawn, tmp_path / "few", {"red disc": 12, "blue star": 2, "white square": 1, "red star": 2})
    for name, caption in {"red disc/003.txt": "red", "blue star/captions.txt": "blue"}.items():
        (root / name).write_text(caption)
    (root / "white square/000.txt").write_text("white")
    (root / "red star/000.png").write_bytes(b"broken")
    before = files_in(root)
    recipe = amend(tiny["small"], {"architecture": {"style_size": 128}, "held_out_share": 0})
    model = train(root, tmp_path / "run", recipe=recipe, steps=2, unseen=["red star"])

    assert files_in(root) == before  # So the folder may be read-only.
    styles = model.class_styles
    assert all(np.isfinite(style).all() for style in styles.values())
    translator = Translator.load(model.path)
    for name in model.manifest.split.seen:
        shown = translator.style(like=root / name / "000.png").vector
        assert min(model.manifest.split.seen, key=lambda other: np.abs(styles[other] - shown).sum()) == name


def test_one_image_a_class_and_no_descriptions_trains_by_example(drawn, tiny, tmp_path):
    root = take(drawn, tmp_path / "two", {"red disc": 1, "blue star": 1})
    model = train(root, tmp_path / "run", recipe=tiny["small"], steps=2)
    assert model.manifest.descriptions is None
    red, blue = model.class_styles["red disc"], model.class_styles["blue star"]
    assert np.isfinite([red, blue]).all()
    assert np.abs(red - blue).mean() > 0.1


def test_fine_tuning_starts_from_the_parent_and_inherits_its_classes(parent, drawn, tiny, tmp_path):
    root = take(drawn, tmp_path / "mine", dict.fromkeys([*UNSEEN, "red disc"], 4))
    (root / "red disc").rename(root / "Red_Disc")
    (root / "unseen.txt").write_text("red disc\nred star")
    table = [line.split(",")[::-1] for line in (drawn / "attributes.csv").read_text().upper().splitlines()]
    (root / "attributes.csv").write_text("\n".join(map(",".join, table)))
    child = train(root, tmp_path / "child", recipe=tiny["paper"], steps=5, init=parent.path, seed=1)

    assert child.manifest.architecture == parent.manifest.architecture
    assert child.manifest.descriptions == parent.manifest.descriptions
    assert child.manifest.split.unseen == ("red star",)
    assert child.manifest.provenance.inherited_classes == parent.manifest.split.seen
    assert furthest(child, parent, "visual_encoder") == furthest(child, parent, "attribute_encoder") == 0
    with pytest.raises(ZstganError, match="'blue disc', 'white star' trained the model to fine-tune"):
        train(drawn, tmp_path / "grandchild", init=child.path, unseen=["blue disc", "white star"])


def test_another_kind_of_subject_gives_the_descriptions_a_new_meaning(parent, drawn, tiny, tmp_path):
    root = take(drawn, tmp_path / "mine", {"red disc": 6, "blue star": 6})
    table = (drawn / "attributes.csv").read_text()
    (root / "attributes.csv").write_text(table.replace("class,red,yellow,blue", "class,blue,yellow,red"))
    recipe = amend(tiny["small"], {"kind_of_subject": "other"})
    child = train(root, tmp_path / "child", recipe=recipe, steps=1, init=parent.path)
    translator = Translator.load(child.path)
    shown = {name: translator.style(like=root / name).vector for name in child.class_styles}
    for name, stored in child.class_styles.items():
        assert max(shown, key=lambda other: shown[other] @ stored) == name


def test_fine_tuning_may_change_the_kind_of_description(parent, drawn, tiny, tmp_path):
    child = train(drawn, tmp_path, recipe=tiny["small"], steps=2, init=parent.path, descriptions="captions")
    assert furthest(child, parent, "generator") < 0.01
    assert furthest(child, parent, "visual_encoder") == 0
    assert np.isfinite(Translator.load(child.path).style(text="a red disc").vector).all()


def test_a_run_is_not_resumed_on_changed_data(paper_model, drawn, tiny, tmp_path):
    root, run = shutil.copytree(drawn, tmp_path / "drawn"), shutil.copytree(paper_model, tmp_path / "run")
    settings = {"recipe": tiny["paper"], "descriptions": "attributes"}
    assert train(root, run, steps=11, **settings).manifest.provenance.steps == 11
    for name in ("000.png", "001.png"):  # At most one of them is held out.
        shutil.copy(root / "blue star" / name, root / "red disc")
    with pytest.raises(ZstganError, match="other images"):
        train(root, run, steps=12, **settings)


def test_the_command_passes_on_its_data_options(cli, paper_model, drawn, tmp_path):
    (tmp_path / "short.toml").write_text("[align]\nsteps = 2\nbatch_size = 4")
    common = ("train", "--data", drawn, "--config", "short.toml", "--steps", 1, "--init", paper_model)
    result = cli(*common, "--unseen", "Blue Disc", "--unseen", "red_star", "--descriptions", "none")
    assert "Unseen classes (as asked): blue disc, red star." in result.stdout
    manifest = ModelFolder.open(tmp_path / "runs/drawn").manifest
    assert manifest.architecture.family == "paper"
    assert "no attributes to learn from" in result.stdout and "only a trial" in result.stdout
    assert "Only CUB has splits" in cli(*common, "--split", "xlsa17").stderr
