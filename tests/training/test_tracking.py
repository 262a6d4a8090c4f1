import contextlib

import pytest
import torch
from torch.testing import assert_close

from tests.training.stages import make_stage
from zstgan import ops
from zstgan.config import amend

# The smallest networks whose convolutions are large enough for the native kernels.
SHAPES = {"small": {"size": 64}, "paper": {"width": 16}}
# At the presets' rates, nudging the weights by a millionth sends the reference itself elsewhere in ten steps.
RATES = {"learning_rate": 1e-5, "critic_learning_rate": 1e-5}


def ten_steps(recipe, drawn, context):
    """Each step's loss terms, and how far the weights that learn have moved."""
    stage = make_stage("translate", recipe, drawn)
    weights = [weight for group in stage.optimiser.param_groups for weight in group["params"]]
    start = torch.cat([weight.detach().flatten() for weight in weights])
    with context:
        terms = [stage.step(step, 0) for step in range(10)]
    return terms, torch.cat([weight.detach().flatten() for weight in weights]) - start


@pytest.mark.parametrize("preset", SHAPES)
def test_ten_optimiser_steps_track_the_reference(preset, tiny, drawn):
    recipe = amend(tiny[preset], {"architecture": SHAPES[preset], "translate": RATES})
    terms, moved = ten_steps(recipe, drawn, contextlib.nullcontext())
    expected_terms, expected_move = ten_steps(recipe, drawn, ops.reference_ops())
    assert_close(terms, expected_terms, rtol=1e-2, atol=1e-3)
    # Adam turns a gradient that is only rounding into a whole step. No gap would mean one path ran twice.
    assert 0 < (moved - expected_move).norm() < 0.15 * expected_move.norm()
