import pytest

from zstgan.export import export
from zstgan.training import train


@pytest.fixture(scope="session")
def models(drawn, tiny, paper_model, tmp_path_factory):
    small, edge = (
        train(drawn, tmp_path_factory.mktemp(preset), recipe=tiny[preset], descriptions="attributes").path
        for preset in ("small", "edge")
    )
    return {"edge": edge, "small": small, "paper": paper_model}


@pytest.fixture(scope="session")
def exports(models, tmp_path_factory):
    """The folder of ONNX and TorchScript graphs for each preset and precision."""
    return {
        (preset, precision): export(
            model, tmp_path_factory.mktemp(f"{preset}_{precision}"), torchscript=True, precision=precision
        ).path
        for preset, model in models.items()
        for precision in ("fp32", "fp16")
    }
