"""Two gloo ranks under torchrun. They start once: this file is also the script that they run."""

import copy
import dataclasses
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest
import torch
from torch.testing import assert_close

from tests.training.stages import make_stage
from zstgan import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.ops import convolution
from zstgan.reporting import Reporter
from zstgan.training import train
from zstgan.training.stages.stage import Stage, seeded

STAGES = [(preset, kind) for preset in ("small", "paper") for kind in ("align", "translate")]
STAGES += [("edge", "translate")]


def train_until(stop, *arguments, **options):
    """The message with which a run ends if this process gets SIGTERM after `stop`, and its last weights."""
    seen, step = {}, Stage.step

    def step_and_watch(stage, number, fraction):
        seen["nets"] = stage.nets
        if (stage.name, number + 1) == stop:
            os.kill(os.getpid(), signal.SIGTERM)
        return step(stage, number, fraction)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stage, "step", step_and_watch)
        try:
            train(*arguments, descriptions="attributes", device="cpu", **options)
        except ZstganError as error:
            return str(error), seen["nets"].state_dict() if seen else None
    return "", seen["nets"].state_dict()


def interleaved(first, second):
    """Samples alternate, since some terms take only the start of a batch."""
    if dataclasses.is_dataclass(first):
        return type(first)(*map(interleaved, vars(first).values(), vars(second).values()))
    if isinstance(first, tuple):
        return type(first)(*map(interleaved, first, second))
    has_samples = torch.is_tensor(first) and first.dim() > 0
    return torch.stack([first, second], dim=1).flatten(0, 1) if has_samples else first


# Only the joined batch would be large enough for Winograd, which rounds differently.
@mock.patch.object(convolution, "_winograd_wins", lambda *_: False)
def gradients_both_ways(stage, rank):
    """For a step of each kind: the terms, the ranks' gradients, and one rank's on the joined batch."""
    alone, results = copy.deepcopy(stage), []
    stage.join(rank)
    for step, fraction in [(0, 0.0), (0, 0.9), (stage.recipe.critic_steps - 1, 0.9), (151, 0.9)]:
        batches = [stage.draw(step, fraction, seeded(step, owner)) for owner in range(2)]
        terms = stage.find_gradients(batches[rank])
        alone.find_gradients(interleaved(*batches))
        gradients = [{name: w.grad for name, w in each.nets.named_parameters()} for each in (stage, alone)]
        results.append((list(terms), *gradients))
        stage.nets.zero_grad()
        alone.nets.zero_grad()
    return results


class Listener(Reporter):
    def __init__(self):
        self.lines = []

    def say(self, message):
        self.lines.append(message)


def act_as_a_rank(root):
    rank, listener = int(os.environ["RANK"]), Listener()
    drawn, tiny = torch.load(root / "given.pt", weights_only=False)
    own = root / f"rank-{rank}"  # Rank 1 is given folders that do not exist, and must not make them.
    stop = ("translate", 6) if rank == 1 else None
    results = {
        "fresh": train_until(None, drawn, own / "fresh", recipe=tiny["small"], reporter=listener),
        "resumed": train_until(stop, drawn, own / "resumed", recipe=tiny["paper"]),
        "refused": train_until(None, drawn, own / "fresh", recipe=tiny["paper"]),
        "lines": listener.lines,
    }
    for preset, kind in STAGES:
        stage = make_stage(kind, tiny[preset], drawn)
        results[preset, kind] = gradients_both_ways(stage, rank)
    torch.save(results, root / f"results-{rank}.pt")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("ranks")


@pytest.fixture(scope="module")
def ranks(root, drawn, tiny):
    """What each rank found."""
    train_until(("align", 11), drawn, root / "rank-0/resumed", recipe=tiny["paper"])
    torch.save((drawn, tiny), root / "given.pt")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={port}"]
    subprocess.run(
        [*launch, "--master-addr=127.0.0.1", "-m", "tests.training.test_ranks", root],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"},
        check=True,
        timeout=900,
    )
    return [torch.load(root / f"results-{rank}.pt") for rank in range(2)]


@pytest.mark.parametrize("run", ["fresh", "resumed"])
def test_both_ranks_hold_the_same_weights(ranks, run):
    assert_close(ranks[0][run][1], ranks[1][run][1], rtol=0, atol=0)


@pytest.mark.parametrize(("preset", "kind"), STAGES)
def test_gradients_are_those_of_the_joined_batch(ranks, preset, kind):
    steps = ranks[1][preset, kind]
    assert any("penalty" in terms for terms, _, _ in steps) == (preset == "paper" or kind == "align")
    for _, together, alone in steps:
        assert [name for name, gradient in together.items() if gradient is not None] == [
            name for name, gradient in alone.items() if gradient is not None
        ]
        for network in {name.partition(".")[0] for name, gradient in alone.items() if gradient is not None}:
            ours, theirs = (
                torch.cat(
                    [g.flatten() for name, g in each.items() if name.startswith(network) and g is not None]
                )
                for each in (together, alone)
            )
            assert (ours - theirs).norm() < 1e-3 * theirs.norm(), network


def test_only_rank_0_writes_and_reports(ranks, root):
    assert ModelFolder.open(root / "rank-0/fresh").manifest.provenance.steps == 10
    assert not (root / "rank-1").exists()
    assert "cpu and 1 more" in ranks[0]["lines"][0]
    assert not ranks[1]["lines"]


def test_a_refusal_reaches_every_rank(ranks):
    assert all("holds a run with other settings" in rank["refused"][0] for rank in ranks)


def test_a_run_goes_from_one_rank_to_two_and_back(ranks, root, drawn, tiny):
    assert all("Stopped and saved" in rank["resumed"][0] for rank in ranks)
    folder, listener = root / "rank-0/resumed", Listener()
    assert ModelFolder.open(folder).manifest.provenance.steps == 6
    assert train_until(None, drawn, folder, recipe=tiny["paper"], reporter=listener)[0] == ""
    assert any(line.startswith("Resuming") for line in listener.lines)
    assert ModelFolder.open(folder).manifest.provenance.steps == 10


def test_ranks_draw_different_batches(drawn, tiny):
    first, second = (make_stage("align", tiny["paper"], drawn) for _ in range(2))
    second._rank = 1
    assert first.step(0, 0.0)["visual_class"] != second.step(0, 0.0)["visual_class"]


if __name__ == "__main__":
    act_as_a_rank(Path(sys.argv[1]))
