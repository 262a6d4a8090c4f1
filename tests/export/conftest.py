import pytest

PRESETS = ("edge", "small", "paper")


@pytest.fixture(scope="session")
def models(tiny_model):
    return {preset: tiny_model(preset) for preset in PRESETS}


@pytest.fixture(scope="session")
def exports(tiny_export):
    return {
        (preset, precision): tiny_export(preset, precision)
        for preset in PRESETS
        for precision in ("fp32", "fp16")
    }
