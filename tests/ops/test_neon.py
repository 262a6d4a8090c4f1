"""Runs training_kernels.cpp, which .ci/steps/library_aarch64.sh builds for the host and for NEON."""

import os
import shlex
import subprocess

import numpy as np
import pytest

COMMANDS = [shlex.split(os.environ.get(f"ZSTGAN_TEST_KERNELS_{where}", "")) for where in ("HOST", "NEON")]


def results_of(command):
    instruction_set, *lines = subprocess.check_output(command, text=True).splitlines()
    return instruction_set, {name: np.array(values, float) for name, *values in map(str.split, lines)}


@pytest.mark.skipif(not all(COMMANDS), reason="ZSTGAN_TEST_KERNELS_* name no builds of training_kernels.cpp")
def test_training_kernels_give_on_neon_what_they_give_here():
    (_, expected), (instruction_set, actual) = map(results_of, COMMANDS)
    assert instruction_set == "neon"
    assert len(expected) == 14
    for name, values in expected.items():
        assert np.abs(actual[name] - values).max() < 5e-5 * np.abs(values).max(), name
