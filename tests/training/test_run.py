import hashlib
import os
import shutil
import signal
import time

import numpy as np
import pytest
import safetensors.numpy
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.training.stages import make_stage
from zstgan import Translator, ZstganError
from zstgan.config import MOBILENET, amend
from zstgan.data.drawn import UNSEEN
from zstgan.model.folder import ModelFolder, publish
from zstgan.reporting import Reporter
from zstgan.training import train

PRESETS = ["edge", "small", "paper"]


class Interrupter(Reporter):
    def __init__(self, task, step):
        self.task, self.detail = task, f"step {step} "

    def progress(self, task, fraction, *, seconds_left=None, detail=""):
        if task.startswith(self.task) and detail.startswith(self.detail):
            os.kill(os.getpid(), signal.SIGTERM)


def weights(model):
    return model.file("weights").read_bytes()


@pytest.fixture(scope="module")
def unbroken(drawn, tiny, tmp_path_factory):
    return {name: train(drawn, tmp_path_factory.mktemp(name), recipe=tiny[name]) for name in PRESETS}


@pytest.mark.parametrize("preset", PRESETS)
def test_unseen_and_held_out_data_do_not_reach_the_weights(preset, unbroken, drawn, tiny, tmp_path):
    changed = shutil.copytree(drawn, tmp_path / "drawn")
    hidden = [path for name in UNSEEN for path in (changed / name).glob("*.png")]
    hidden += [changed / name for name in unbroken[preset].manifest.split.held_out]
    rng = np.random.default_rng(0)
    for path in hidden:
        Image.fromarray(rng.integers(256, size=(64, 64, 3), dtype=np.uint8)).save(path)
        path.with_suffix(".txt").write_text("something else entirely")

    model = train(changed, tmp_path / "run", recipe=tiny[preset])
    assert weights(model) == weights(unbroken[preset])
    assert not np.array_equal(model.class_styles[UNSEEN[0]], unbroken[preset].class_styles[UNSEEN[0]])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_run_stopped_in_each_stage_ends_with_the_same_weights(preset, unbroken, drawn, tiny, tmp_path):
    first = Interrupter("Stage 2", 2) if tiny[preset].architecture.reads_words else Interrupter("Stage 1", 11)
    for stop in (first, Interrupter("Stage 2", 6)):
        with pytest.raises(ZstganError, match="Stopped and saved"):
            train(drawn, tmp_path, recipe=tiny[preset], reporter=stop)
        assert Translator.load(tmp_path).classes
    assert ModelFolder.open(tmp_path).manifest.provenance.steps == 6
    assert weights(train(drawn, tmp_path, recipe=tiny[preset])) == weights(unbroken[preset])


def test_ctrl_c_does_not_wait_for_the_segmenter(drawn, tiny, tmp_path, request):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))

    class CtrlC(Reporter):
        def progress(self, task, fraction, **_):
            if task == "Teaching the segmenter":
                signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        train(drawn, tmp_path, recipe=tiny["edge"], reporter=CtrlC())


def test_a_finished_run_stays_until_the_budget_grows(unbroken, drawn, tiny, tmp_path):
    run = shutil.copytree(unbroken["paper"].path, tmp_path / "run")
    assert weights(train(drawn, run, recipe=tiny["paper"])) == weights(unbroken["paper"])
    longer = train(drawn, run, recipe=tiny["paper"], steps=15)
    assert longer.manifest.provenance.steps == 15
    assert weights(longer) != weights(unbroken["paper"])
    assert len(list(run.glob("weights*"))) == 1


def test_another_run_is_not_resumed(unbroken, drawn, tiny):
    with pytest.raises(ZstganError, match="other settings"):
        train(drawn, unbroken["small"].path, recipe=tiny["paper"])


def test_a_checkpoint_from_before_a_setting_existed_resumes(unbroken, drawn, tiny, tmp_path):
    run = shutil.copytree(unbroken["small"].path, tmp_path / "run")
    checkpoint = torch.load(run / "checkpoint.pt")
    settings = checkpoint["identity"]["settings"]
    del settings["teacher_pictures"], settings["architecture"]["margin"], settings["translate"]["muon"]
    torch.save(checkpoint | {"version": 1}, run / "checkpoint.pt")
    assert train(drawn, run, recipe=tiny.__getitem__, steps=12).manifest.provenance.steps == 12


def test_a_checkpoint_that_calls_the_ema_average_resumes_with_it(unbroken, drawn, tiny, tmp_path):
    run = shutil.copytree(unbroken["paper"].path, tmp_path / "run")
    checkpoint = torch.load(run / "checkpoint.pt")
    networks = {key.replace("ema_", "average_"): tensor for key, tensor in checkpoint["networks"].items()}
    assert any(key.startswith("average_generator.") for key in networks)
    torch.save(checkpoint | {"version": 2, "networks": networks}, run / "checkpoint.pt")
    assert weights(train(drawn, run, recipe=tiny["paper"])) == weights(unbroken["paper"])


@pytest.mark.parametrize(
    ("backbone", "critic"), [(None, "patch"), (MOBILENET, "patch"), (MOBILENET, "projected")]
)
def test_the_papers_generator_trains_with_either_encoder_and_critic(backbone, critic, drawn, tiny):
    recipe = amend(tiny["paper"], {"architecture": {"backbone": backbone, "critic": critic}})
    stage = make_stage("translate", recipe, drawn)
    assert (stage.cache is None) == (backbone is None)
    assert ("penalty" in stage.step(0, 0)) == (critic == "patch")


def test_fine_tuning_takes_the_preset_of_its_parent(unbroken, drawn, tiny, tmp_path):
    for preset in ("edge", "small"):
        train(drawn, tmp_path / preset, recipe=tiny.__getitem__, steps=1, init=unbroken[preset].path)
        settings = torch.load(tmp_path / preset / "checkpoint.pt")["identity"]["settings"]
        assert settings == tiny[preset].model_dump(mode="json")


def test_an_older_run_keeps_the_name_of_its_style_space(unbroken, drawn, tiny, tmp_path):
    model = unbroken["small"]

    def name_of(*networks):
        return hashlib.sha256(safetensors.numpy.save(model.weights(*networks))).hexdigest()[:16]

    assert model.manifest.style_space == name_of("visual_encoder")
    older, run = name_of("visual_encoder", "attribute_encoder"), shutil.copytree(model.path, tmp_path / "run")
    publish(run, model.manifest.model_copy(update={"style_space": older}), model.manifest.files)
    assert train(drawn, run, recipe=tiny["small"], steps=11).manifest.style_space == older


def test_minutes_count_from_the_start_of_the_command(drawn, tiny, tmp_path):
    model = train(drawn, tmp_path, recipe=tiny["paper"], minutes=60, started=time.monotonic() - 3600)
    assert model.manifest.provenance.steps == 1


def test_a_run_that_diverges_saves_no_bad_weights(drawn, tiny, tmp_path):
    recipe = amend(tiny["paper"], {"translate": {"critic_learning_rate": 1e30}})
    with pytest.raises(ZstganError, match="diverged"):
        train(drawn, tmp_path, recipe=recipe, descriptions="none")
    assert ModelFolder.open(tmp_path).manifest.provenance.steps == 0


def test_a_run_leaves_sheets_curves_and_its_split(trained):
    split = ModelFolder.open(trained).manifest.split
    assert split.unseen == UNSEEN
    assert len(split.held_out) == len(split.seen) == 12
    assert list((trained / "samples").glob("*.jpg"))
    style_loss = EventAccumulator(str(trained / "logs")).Reload().Scalars("translate/style")
    assert style_loss[-1].value < style_loss[0].value
