"""Runs exercise.cpp, which .ci/steps/library_aarch64.sh builds for NEON."""

import json
import os
import shlex
import subprocess

import numpy as np
import pytest

COMMAND = shlex.split(os.environ.get("ZSTGAN_TEST_NEON", ""))


@pytest.mark.skipif(not COMMAND, reason="ZSTGAN_TEST_NEON names no aarch64 build of exercise.cpp")
def test_neon_equals_torch_and_allocates_nothing_once_warm(case, tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps(case.manifest))
    (tmp_path / "weights").mkdir()
    for name, values in case.weights.items():
        values.tofile(tmp_path / "weights" / name)
    case.pixels.tofile(tmp_path / "pixels")
    case.styles.tofile(tmp_path / "styles")
    for name, values in case.subject.items():
        np.float32(values).tofile(tmp_path / name)
    _, height, width, _ = case.pixels.shape

    printed = subprocess.check_output([*COMMAND, tmp_path, str(width), str(height), "2"], text=True)
    instruction_set, cold, warm = printed.split()
    assert instruction_set == "neon"
    assert int(cold) > 0 == int(warm)
    results = np.fromfile(tmp_path / "results", np.uint8).reshape(case.expected.shape)
    assert np.abs(results - case.expected).max() <= 1
