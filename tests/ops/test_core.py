"""The extension by itself."""

import subprocess
import sys

import pytest
import torch
from torch.utils.dlpack import to_dlpack

from zstgan import _core


def mix(threads=1, **replacements):
    tensors = {name: torch.zeros(2, 3) for name in ("real", "fake", "mixed")}
    tensors |= {"mix": torch.zeros(2), **replacements}
    _core.mix_samples(**{name: to_dlpack(t) for name, t in tensors.items()}, threads=threads)
    return tensors["mixed"]


def test_imports_without_torch():
    code = "import sys; sys.modules['torch'] = None; import zstgan._core"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_checkout_without_the_extension_says_how_to_build_it():
    code = "import sys; sys.modules['zstgan._core'] = None; import zstgan"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 1 and "make core" in result.stderr.splitlines()[-1]


def test_fastest_instruction_set_is_the_default():
    sets = _core.instruction_sets()
    assert _core.instruction_set() == sets[0]
    assert sets[-1] == "portable"
    if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
        assert torch.backends.cpu.get_cpu_capability().lower() in sets


def test_unknown_instruction_set_lists_the_choices():
    with pytest.raises(ValueError, match=r"no kernels named 'mmx'; choose from .*portable"):
        _core.select_instruction_set("mmx")


def test_bfloat16_rounds_as_torch_does(instruction_set):
    # Halfway between two bfloat16 values is exact in fp32, and often a tie.
    real, fake = torch.randn(2, 1, 4099).bfloat16()
    real[0, :3] = torch.tensor([torch.nan, torch.inf, -torch.inf])
    mixed = mix(real=real, fake=fake, mix=torch.tensor([0.5]), mixed=torch.empty_like(real))
    expected = ((real.float() + fake.float()) / 2).bfloat16()
    torch.testing.assert_close(mixed, expected, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize(
    ("replacement", "error", "message"),
    [
        ({"real": torch.zeros(2, 3).double()}, TypeError, "real must be float32 or bfloat16"),
        ({"fake": torch.zeros(2, 3).bfloat16()}, TypeError, "fake must be float32"),
        ({"real": torch.zeros(6)}, ValueError, "real must have 2 dimensions"),
        ({"real": torch.zeros(0, 3)}, ValueError, "real must not be empty"),
        ({"fake": torch.zeros(3, 2).T}, ValueError, "fake must be contiguous"),
        ({"mixed": torch.zeros(2, 2)}, ValueError, r"mixed must have shape \[2, 3\]"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
    ],
)
def test_wrong_arguments_are_named(replacement, error, message):
    with pytest.raises(error, match=message):
        mix(**replacement)
