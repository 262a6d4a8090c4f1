import pytest
import torch

from tests.training.stages import make_stage
from zstgan.config import amend
from zstgan.training.losses.artefacts import grid_loss
from zstgan.training.losses.mask import mask_loss, zones_of
from zstgan.training.losses.structure import layout_loss
from zstgan.training.stages.stage import seeded

FULL_GENERATOR = {"content_encoder", "generator"}
ALIGN_CRITIC = {"critic": {"style_critic"}, "penalty": {"style_critic"}}
ALIGN = ALIGN_CRITIC | {
    "visual_class": {"visual_encoder", "classifier"},
    "visual_adversarial": {"visual_encoder"},
    "attribute_adversarial": {"attribute_encoder"},
    "attribute_class": {"attribute_encoder"},
}
GENERATOR = dict.fromkeys(
    ["adversarial", "style", "self_reconstruction", "cross_reconstruction"], FULL_GENERATOR
)
EDGE_ONLY = dict.fromkeys(
    ["mask", "parts", "guide", "traits", "layout", "saturation", "grid"], FULL_GENERATOR
)
PATCH_CRITIC = {name: {"picture_critic"} for name in ["critic", "penalty", "critic_style"]}


def networks_reached(stage, step, fraction=0.9):
    reached = {}
    for name, term in stage.losses(stage.draw(step, fraction, seeded(0))).items():
        stage.nets.zero_grad()
        term.backward(retain_graph=True)
        gradients = {
            key: weight.grad for key, weight in stage.nets.named_parameters() if weight.grad is not None
        }
        assert all(gradient.isfinite().all() for gradient in gradients.values())
        reached[name] = {key.partition(".")[0] for key, gradient in gradients.items() if gradient.any()}
    return reached


@pytest.mark.parametrize("preset", ["small", "paper"])
def test_each_stage_1_term_reaches_its_networks_and_no_others(preset, tiny, drawn):
    stage = make_stage("align", tiny[preset], drawn)
    anchor = {"anchor": {"attribute_encoder"}} if preset == "small" else {}
    assert networks_reached(stage, stage.recipe.critic_steps - 1) == ALIGN | anchor
    assert networks_reached(stage, 0) == ALIGN_CRITIC
    assert networks_reached(stage, 0, fraction=0) == {"visual_class": ALIGN["visual_class"]}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_each_small_stage_2_term_reaches_its_networks_and_no_others(precision, tiny, drawn):
    stage = make_stage(
        "translate", amend(tiny["small"], {"precision": precision, "translate": {"layout_kept": 1}}), drawn
    )
    stage.nets.generator.layers[-1].conv.bias.data.uniform_(2, 3)  # Saturated, and with a chequer.
    assert networks_reached(stage, 0) == GENERATOR | EDGE_ONLY | {"critic": {"picture_critic"}}


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_each_subject_stage_2_term_reaches_its_networks_and_no_others(precision, tiny, drawn):
    stage = make_stage(
        "translate",
        amend(tiny["edge"], {"precision": precision, "translate": {"layout_kept": 1, "batch_size": 8}}),
        drawn,
    )
    stage.nets.generator.layers[-1].conv.bias.data.uniform_(2, 3)
    paired = dict.fromkeys(["self_reconstruction", "perceptual", "saturation", "grid"], FULL_GENERATOR)
    crossed = dict.fromkeys(["adversarial", "style", "parts", "guide", "traits", "layout"], FULL_GENERATOR)
    assert networks_reached(stage, 0, fraction=0) == paired
    crossed |= dict.fromkeys(["colour", "detail", "growth"], FULL_GENERATOR) | {"critic": {"picture_critic"}}
    assert networks_reached(stage, 0) == paired | crossed | {"growth": set()}  # The outline is held at first.
    assert networks_reached(stage, 150) == paired | crossed


def test_each_paper_stage_2_term_reaches_its_networks_and_no_others(tiny, drawn):
    stage = make_stage("translate", tiny["paper"], drawn)
    assert networks_reached(stage, 4) == GENERATOR | PATCH_CRITIC
    assert networks_reached(stage, 0) == PATCH_CRITIC


def test_the_papers_rate_holds_for_100000_steps_then_falls_every_1000(tiny, drawn):
    stage = make_stage("translate", tiny["paper"], drawn)

    def rate(step):
        stage.step(step, step / 300_000)
        return stage.optimiser.param_groups[0]["lr"]

    rates = [rate(step) for step in (0, 100_000, 200_000, 200_999, 299_000)]
    assert rates == pytest.approx([1e-4, 1e-4, 5e-5, 5e-5, 5e-7])


def test_the_mask_is_drawn_onto_the_subject_and_off_the_background():
    subjects = torch.zeros(1, 1, 16, 16)
    subjects[..., 4:12, 4:12] = 1
    logits = torch.zeros(1, 1, 64, 64, requires_grad=True)
    mask_loss(logits, zones_of(subjects)).backward()
    assert logits.grad[0, 0, 32, 32] < 0 < logits.grad[0, 0, 14, 32] < logits.grad[0, 0, 2, 2]


def test_other_losses_shape_the_mask_only_in_the_margin(tiny, drawn):
    nets, source = make_stage("translate", tiny["small"], drawn).nets, torch.rand(1, 3, 32, 32)
    margin = torch.zeros(1, 1, 32, 32)
    margin[..., :8, :] = 1
    painting = nets.generator.paint(nets.content_encoder(source), torch.randn(1, 24), source, margin)
    [gradient] = torch.autograd.grad(painting.image.sum(), painting.mask_logits)
    assert torch.equal(gradient != 0, margin.bool())


def test_the_layout_loss_lets_a_dark_subject_turn_light_but_not_move():
    image = torch.zeros(1, 3, 64, 64)
    image[..., 8:24, 8:24] = -1
    assert layout_loss(-image, image, 0.9) == 0
    assert layout_loss(image.roll(32, 3), image, 0.9) > 0.8


def test_the_grid_loss_sees_a_chequer_and_neither_edges_nor_stripes():
    signs = torch.tensor([1.0, -1.0]).repeat(16).expand(1, 3, 32, 32)
    assert grid_loss(0.1 * signs * signs.transpose(2, 3)) == pytest.approx(0.4 - 1e-3 / 2)  # Smooth L1.
    assert grid_loss(signs) == grid_loss((torch.arange(32) > 12).float().expand(1, 3, 32, 32)) == 0


def test_the_grid_loss_takes_no_direction_from_rounding_errors():
    noise = (1e-7 * torch.randn(1, 3, 32, 32, generator=seeded(0))).requires_grad_()
    signs = torch.tensor([1.0, -1.0]).repeat(16).expand(1, 3, 32, 32)
    chequer = (0.1 * signs * signs.transpose(2, 3)).requires_grad_()
    slight, full = (torch.autograd.grad(grid_loss(x), x)[0].norm() for x in (noise, chequer))
    assert slight < 1e-3 * full


def test_a_guide_with_no_weight_is_not_loaded(tiny, drawn, tmp_path):
    changes = {"architecture": {"guide": {"source": str(tmp_path)}}, "translate": {"guide_weight": 0}}
    assert "guide" not in make_stage("translate", amend(tiny["small"], changes), drawn).step(0, 0)
