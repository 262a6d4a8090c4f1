import copy
import subprocess
import sys

import pytest
import torch

from tests.training.stages import make_stage
from zstgan.config import amend
from zstgan.model.folder import ModelFolder
from zstgan.ops.cuda_graphs import GraphCapture
from zstgan.training import train


@pytest.mark.parametrize("kind", ["align", "translate"])
@pytest.mark.parametrize("preset", ["edge", "small", "paper"])
def test_a_step_never_waits_for_the_gpu(gpu, preset, kind, tiny, drawn):
    stage = make_stage(kind, amend(tiny[preset], {"precision": "bf16"}), drawn, gpu)
    if preset != "paper":
        stage.replay_with(GraphCapture(gpu))
    for step in range(20):
        stage.step(step, 0.5)
    torch.cuda.set_sync_debug_mode("error")
    try:
        terms = [stage.step(step, 0.5) for step in range(20, 30)]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(term.isfinite() for each in terms for term in each.values())
    assert stage.examples._resident is not None


@pytest.mark.parametrize("kind", ["align", "translate"])
def test_a_replayed_step_moves_the_weights_as_an_eager_one_does(gpu, kind, tiny, drawn):
    replayed = make_stage(kind, tiny["small"], drawn, gpu)
    eager = copy.deepcopy(replayed)
    replayed.replay_with(GraphCapture(gpu))
    for step in range(20):
        replayed.step(step, 0.5)

    def change(stage, step):
        before = torch.cat([weight.detach().flatten() for weight in stage.nets.parameters()])
        stage.step(step, 0.9)
        return torch.cat([weight.detach().flatten() for weight in stage.nets.parameters()]) - before

    # One step at a time, since rounding differs between runs and training amplifies it.
    for step in range(20, 24):
        eager.nets.load_state_dict(replayed.nets.state_dict())
        eager.resume(copy.deepcopy(replayed.optimiser.state_dict()))
        expected = change(eager, step)
        assert (change(replayed, step) - expected).norm() < 0.05 * expected.norm()


@pytest.mark.parametrize("preset", ["edge", "small", "paper"])
def test_a_run_moves_between_the_gpu_and_the_cpu(gpu, preset, tiny, drawn, tmp_path):
    for device, steps, used in [("auto", 20, "cuda"), ("cpu", 22, "cpu"), ("cuda", 42, "cuda")]:
        model = train(
            drawn, tmp_path, recipe=tiny[preset], steps=steps, descriptions="attributes", device=device
        )
        assert (model.manifest.provenance.steps, model.manifest.provenance.device) == (steps, used)


def test_two_gpus_train_over_nccl(gpu, drawn, tmp_path):
    if torch.cuda.device_count() < 2:
        pytest.skip("this needs two GPUs")
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--nproc-per-node=2",
        "--no-python",
    ]
    options = ["--data", drawn, "--out", tmp_path, "--steps=20", "--descriptions=attributes"]
    subprocess.run([*launch, "zstgan-cli", "train", *options], check=True)
    assert ModelFolder.open(tmp_path).manifest.provenance.steps == 20
