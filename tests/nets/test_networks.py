from pathlib import Path

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from zstgan import ops
from zstgan.config import PRESETS, load_recipe
from zstgan.nets.families import build_redrawer
from zstgan.nets.plans import make_plan
from zstgan.training.networks import Networks


def full_generator(architecture):
    torch.manual_seed(0)
    encoder, generator = build_redrawer(make_plan(architecture), architecture).children()

    def redraw(image, style):
        if not architecture.finds_subjects:
            return generator(encoder(image), style, image)
        mask, keep = torch.ones_like(image[:, :1]), torch.ones(len(image), 1)
        parts = mask[..., ::8, ::8].expand(-1, architecture.parts, -1, -1) / architecture.parts
        return generator(encoder(image, mask, keep), style, image, mask, parts, keep)

    return redraw


@torch.no_grad()
@pytest.mark.parametrize("preset", PRESETS)
def test_the_style_moves_the_mean_colour_of_the_interior(preset):
    architecture = PRESETS[preset].architecture
    redraw = full_generator(architecture)
    image = (torch.rand(1, 3, 128, 128) * 2 - 1).expand(2, -1, -1, -1)
    first, second = redraw(image, 3 * torch.randn(2, architecture.style_size))[..., 48:80, 48:80]
    assert (first - second).mean(dim=(1, 2)).abs().max() > 0.002


def test_a_small_translation_takes_under_one_gmac():
    architecture = PRESETS["small"].architecture
    redraw = full_generator(architecture)
    with ops.reference_ops(), FlopCounterMode(display=False) as counter:
        redraw(torch.zeros(1, 3, 128, 128), torch.ones(1, architecture.style_size))
    assert 1e8 < counter.get_total_flops() / 2 < 1e9


def test_the_paper_preset_has_the_papers_layers():
    with torch.device("meta"):
        nets = Networks(PRESETS["paper"].architecture, classes=82, description_size=312)

    def kernels(network):
        convolutions = (torch.nn.Conv2d, torch.nn.ConvTranspose2d)
        return [(m.kernel_size[0], m.stride[0]) for m in network.modules() if isinstance(m, convolutions)]

    assert kernels(nets.visual_encoder) == [(4, 1), *[(4, 2)] * 6, (2, 1)]
    assert kernels(nets.content_encoder) == [(7, 1), (4, 2), (4, 2), *[(3, 1)] * 6]
    assert kernels(nets.generator) == [*[(3, 1)] * 6, (3, 2), (3, 2), (7, 1)]
    assert kernels(nets.picture_critic) == [*[(4, 2)] * 6, (3, 1), (2, 1)]


def test_the_example_config_gives_the_released_codes_blocks():
    recipe = load_recipe("paper", Path(__file__).parents[2] / "examples/released-code.toml")
    blocks = [layer for layer in make_plan(recipe.architecture).generator if layer.kind == "residual"]
    assert [block.styled for block in blocks] == [True] * 16
