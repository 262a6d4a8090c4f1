"""A step must survive being a CUDA graph, which repeats its operators and none of its Python.

A tape of operators behaves the same way, and works on a CPU. Real graphs are tested in tests/gpu.
"""

import copy

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from tests.training.stages import make_stage
from zstgan.ops import dispatch

# On a GPU, each of these would wait for it, or copy from the host.
FORBIDDEN = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "is_nonzero", "lift_fresh"}


class Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, arguments=(), options=None):
        assert operator.overloadpacket.__name__ not in FORBIDDEN
        given = tree_map_only(torch.Tensor, torch.detach, (arguments, options or {}))
        results = operator(*arguments, **options or {})
        if operator.namespace != "profiler" and not operator.is_view:
            self.calls.append((operator, *given, tree_map_only(torch.Tensor, torch.detach, results)))
        return results

    def play(self):
        for operator, arguments, options, places in self.calls:
            results = operator(*arguments, **options)
            for place, result in zip(tree_leaves(places), tree_leaves(results), strict=True):
                if torch.is_tensor(place) and place.data_ptr() != result.data_ptr():
                    place.copy_(result)


class Eager:
    def run(self, work):
        return work()

    def record(self, work):
        return work


class Taping(Eager):
    plays = 0

    def record(self, work):
        tapes = []

        def replay():
            if tapes:
                self.plays += 1
                tapes[0].play()
            else:
                with Tape() as tape:
                    tapes.extend([tape, work()])
            return tapes[1]

        return replay


@pytest.mark.parametrize(
    ("preset", "kind", "steps"),
    [("small", "align", 20), ("small", "translate", 20), ("edge", "translate", 12)],
)
def test_replayed_steps_learn_what_eager_ones_do(preset, kind, steps, tiny, drawn, monkeypatch):
    # A GPU takes those ops' references.
    monkeypatch.setattr(dispatch, "runs_in_fp32_on_cpu", lambda _: False)
    eager = make_stage(kind, tiny[preset], drawn)
    replayed, taping = copy.deepcopy(eager), Taping()
    eager.replay_with(Eager())
    replayed.replay_with(taping)
    expected, actual = (
        [stage.step(step, step / steps) for step in range(steps)] for stage in (eager, replayed)
    )
    assert taping.plays > steps / 2
    assert_close(actual, expected, rtol=0, atol=0)
    assert_close(replayed.nets.state_dict(), eager.nets.state_dict(), rtol=0, atol=0)


def test_a_run_saved_between_graphs_resumes_without_them(tiny, drawn):
    replayed, plain = (make_stage("align", tiny["paper"], drawn) for _ in range(2))
    replayed.replay_with(Eager())
    replayed.step(0, 0.0)
    plain.resume(replayed.optimiser.state_dict())
    assert_close(plain.optimiser.state_dict()["state"], replayed.optimiser.state_dict()["state"])
    assert not any(
        group["capturable"] or torch.is_tensor(group["lr"]) for group in plain.optimiser.param_groups
    )
