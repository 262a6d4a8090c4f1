import numpy as np
import pytest
import torch

from zstgan import _core
from zstgan.model.layers import AddStyle, Conv, Residual, Upsample
from zstgan.nets.layers import build_layer

CODE_SIZE = 5
LAYERS = {
    "winograd": [Conv(inputs=20, outputs=100, styled=True, slope=0.2)],
    "strided": [Conv(inputs=20, outputs=40, kernel=4, stride=2)],
    "odd stride": [Conv(inputs=20, outputs=8, stride=2, normalised=False, styled=True)],
    "wide": [Conv(inputs=20, outputs=3, kernel=7, normalised=False, slope=1.0)],
    "transposed": [Conv(inputs=20, outputs=33, stride=2, transposed=True)],
    "wide transposed": [Conv(inputs=20, outputs=4, kernel=5, stride=2, transposed=True, normalised=False)],
    "blocks": [AddStyle(channels=20), Residual(channels=20), Residual(channels=20, styled=True, slope=0.2)],
    "enlarged": [Conv(inputs=20, outputs=8), Upsample(), Upsample(), Conv(inputs=8, outputs=8), Upsample()],
}


@torch.no_grad()
def both(layers, x, prepare=lambda modules: None):
    """The engine's network, its arguments, and torch's answer in fp64."""
    modules = torch.nn.ModuleList(build_layer(layer, CODE_SIZE) for layer in layers)
    prepare(modules)
    weights = {f"layers.{name}": weight.numpy() for name, weight in modules.state_dict().items()}
    records = [layer.model_dump() for layer in layers]
    network = _core.Network(records, weights, channels=x.shape[2], code_size=CODE_SIZE)
    code, y = torch.randn(1, CODE_SIZE), x.permute(2, 0, 1)[None].double()
    for module in modules.double():
        y = module(y, code.double())
    return network, (x.numpy(), code[0].numpy()), y[0].permute(1, 2, 0).numpy()


@pytest.mark.parametrize("size", [(3, 5), (16, 16), (21, 70)])
@pytest.mark.parametrize("name", LAYERS)
def test_layers_equal_torch_on_any_number_of_threads(name, size, instruction_set):
    torch.manual_seed(0)
    network, inputs, expected = both(LAYERS[name], torch.randn(*size, 20))
    actual = network.run(*inputs, threads=1)
    np.testing.assert_allclose(actual, expected, atol=2e-4)
    np.testing.assert_array_equal(network.run(*inputs, threads=3), actual)


@pytest.mark.parametrize("kernel", [1, 3])
def test_statistics_survive_a_large_mean(kernel, instruction_set):
    def pass_through(modules):
        torch.nn.init.dirac_(modules[0].conv.weight)

    torch.manual_seed(0)
    layers = [Conv(inputs=16, outputs=16, kernel=kernel, slope=1.0)]
    network, inputs, expected = both(layers, 3000 + torch.randn(64, 64, 16), pass_through)
    actual = network.run(*inputs, threads=1).astype(float)
    # Sums of raw squares in fp32 would be wrong by about the variance itself.
    np.testing.assert_allclose(actual.std(axis=(0, 1)), 1, atol=1e-4)
    np.testing.assert_allclose(actual.mean(axis=(0, 1)), 0, atol=1e-4)
    np.testing.assert_allclose(actual, expected, atol=0.05)
