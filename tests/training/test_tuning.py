"""Fine-tuning keeps what the parent had, and publishes nothing worse."""

import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch

from tests.data.test_training import furthest
from tests.training.test_run import Interrupter, weights
from zstgan import Translator, ZstganError
from zstgan.config import Recipe, amend
from zstgan.data.drawn import UNSEEN
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select
from zstgan.model.folder import ModelFolder, publish, store_file
from zstgan.model.locate import open_model
from zstgan.reporting import Reporter
from zstgan.training import train
from zstgan.training.tuning.best_checkpoint import is_gain
from zstgan.training.tuning.likeness import BY_DESCRIPTION, BY_EXAMPLE, OLD_CLASSES


class Notes(Reporter):
    text = ""

    def say(self, message):
        self.text += message + "\n"


@pytest.fixture
def mine(drawn, tmp_path):
    for name in UNSEEN:
        shutil.copytree(
            drawn / name, tmp_path / "mine" / f"my {name}", ignore=shutil.ignore_patterns("*.txt")
        )
    return tmp_path / "mine"


def altered(model, folder, change):
    """A copy in which `change`, given a weight's name and values, gives the new values."""
    model = ModelFolder.open(shutil.copytree(model, folder))
    tensors = {
        name: change(name, x) for name, x in safetensors.numpy.load_file(model.file("weights")).items()
    }
    stored = store_file(folder, "weights.safetensors", safetensors.numpy.save(tensors))
    return publish(folder, model.manifest, model.manifest.files | {"weights": stored})


def test_a_gain_is_published_and_told(trained, drawn, tiny, tmp_path):
    def ignore_styles(name, values):
        return 0 * values if name == "generator.mapping.0.weight" else values

    parent = altered(trained, tmp_path / "deaf", ignore_styles)
    recipe, notes = amend(tiny["small"], {"translate": {"learning_rate": 6e-3}}), Notes()
    child = train(drawn, tmp_path / "run", recipe=recipe, steps=60, init=parent.path, reporter=notes)
    for words in ("Fine-tuning helped", "by example: ", "by description: ", "same name replace"):
        assert words in notes.text
    assert child.manifest.provenance.steps == 60 and furthest(child, parent, "generator") > 0.01
    assert furthest(child, parent, "visual_encoder") == furthest(child, parent, "attribute_encoder") == 0
    assert child.manifest.style_space == parent.manifest.style_space


def test_a_run_that_does_harm_hands_back_the_parent_with_the_new_classes(trained, mine, tiny, tmp_path):
    parent, notes, run = ModelFolder.open(trained), Notes(), tmp_path / "run"
    options = {"recipe": amend(tiny["small"], {"translate": {"learning_rate": 3.0}}), "init": trained}
    with pytest.raises(ZstganError, match="Stopped and saved"):
        train(mine, run, reporter=Interrupter("Stage 2", 5), **options)
    assert weights(ModelFolder.open(run)) == weights(parent)

    child = train(mine, run, reporter=notes, **options)
    assert weights(child) == weights(parent) and "no clear gain" in notes.text
    assert set(child.manifest.classes) == {*parent.manifest.classes, *(f"my {name}" for name in UNSEEN)}
    assert all(np.array_equal(child.class_styles[name], style) for name, style in parent.class_styles.items())
    ours, theirs = (Translator.load(path) for path in (run, parent.path))
    style = ours.styles.checked(theirs.style(text="red"))
    assert np.array_equal(ours.style(text="red").vector, style.vector)


@pytest.mark.parametrize(
    ("example", "description", "old", "expected"),
    [
        (0.1, 0.0, -0.01, True),
        (0.001, 0.001, 0.0, False),
        (0.3, -0.01, 0.0, False),
        (0.3, 0.3, -0.1, False),
        (0.3, 0.3, float("nan"), False),
    ],
)
def test_a_gain_is_beyond_chance_and_costs_nothing_else(example, description, old, expected):
    noise, changes = torch.tensor([0.125, -0.125] * 8), {BY_DESCRIPTION: description, OLD_CLASSES: old}
    scores = {kind: noise + change for kind, change in (changes | {BY_EXAMPLE: example}).items()}
    assert is_gain(scores, dict.fromkeys(scores, torch.zeros(16))) == expected


def test_another_kind_of_subject_takes_only_the_weights(tiny_model, mine, tiny, tmp_path):
    def refuse_all(name, values):
        return values + 2 if name == "finder.kind.threshold" else values

    parent, notes = altered(tiny_model("edge"), tmp_path / "parent", refuse_all), Notes()
    child = train(mine, tmp_path / "run", recipe=tiny["edge"], steps=1, init=parent.path, reporter=notes)
    assert "another kind of subject" in notes.text
    assert set(child.manifest.classes) == {f"my {name}" for name in UNSEEN}
    assert child.manifest.descriptions is None and child.manifest.style_space != parent.manifest.style_space
    assert furthest(child, parent, "generator") < 0.01 < furthest(child, parent, "visual_encoder.head")


def test_attributes_take_the_place_of_a_parents_text_only_when_asked(mine):
    (mine / "attributes.csv").write_text("class,x\n" + "".join(f"my {n},{len(n)}\n" for n in UNSEEN))
    parent, notes = open_model("flowers").manifest, Notes()
    kinds = [
        select(
            read_catalogue(mine), Recipe(), 0, None, asked, parent=parent, fine_tunes=True, reporter=notes
        ).kind
        for asked in (None, "attributes")
    ]
    assert kinds == [None, "attributes"] and notes.text.count("give up text") == 1


def test_too_few_images_to_measure_on_are_refused(mine):
    for path in mine.glob("*/*.png"):
        if int(path.stem) > 2:
            path.unlink()
    with pytest.raises(ZstganError, match="`steps=0` adds"):
        select(read_catalogue(mine), Recipe(), 0, None, None, fine_tunes=True)
