"""Forward passes on fake CUDA tensors, which need no driver and raise where they meet a CPU tensor."""

import copy
from contextlib import contextmanager
from unittest import mock

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode

from tests.training.stages import make_stage
from zstgan import ops
from zstgan.model.folder import ModelFolder
from zstgan.nets.examples import redraw_example
from zstgan.nets.precision import in_half
from zstgan.nets.segmenter import Segmenter
from zstgan.nets.weights import load_pixel_segmenter, load_redrawer
from zstgan.training.losses.segmentation import box_loss, mask_loss, part_loss
from zstgan.training.stages.stage import seeded

CUDA = torch.device("cuda", 0)


@contextmanager
def fake_gpu():
    """A backward pass needs a driver, so the gradient penalty runs only its critic's forward pass."""
    with (
        FakeTensorMode(allow_non_fake_inputs=True),
        ops.reference_ops(),
        mock.patch.object(torch.Tensor, "pin_memory", lambda x: x),
        mock.patch("zstgan.ops.penalty._input_gradient", lambda critic, x: x + critic(x).sum()),
    ):
        yield


def on_gpu(x):
    return torch.empty_strided(x.shape, x.stride(), dtype=x.dtype, device=CUDA, requires_grad=x.requires_grad)


def move(network):
    """As `to` does, so a tensor that is a plain attribute stays behind."""
    for module in network.modules():
        for tensors in (module._parameters, module._buffers):
            tensors.update({name: on_gpu(x) for name, x in tensors.items() if x is not None})
    return network


def test_a_tensor_on_the_cpu_is_caught():
    with fake_gpu(), pytest.raises(RuntimeError, match="device"):
        on_gpu(torch.ones(2)) + torch.ones(2)


@pytest.mark.parametrize("preset", ["edge", "small", "paper"])
def test_the_torch_backends_networks(preset, tiny_model):
    model = ModelFolder.open(tiny_model(preset))
    inputs = redraw_example(model, 2, 64, 64, torch.Generator())
    cases = [(load_redrawer(model), inputs)]
    if preset == "edge":
        cases.append((load_pixel_segmenter(model), {"pixels": inputs["pixels"]}))
    cases += [(in_half(copy.deepcopy(network)), given) for network, given in cases]
    with fake_gpu():
        for network, given in cases:
            assert move(network)(**{name: on_gpu(x) for name, x in given.items()}).is_cuda


def test_the_segmenters_losses(tiny):
    segmenter = Segmenter(tiny["edge"].architecture)
    with fake_gpu():
        image, mask, parts = (
            torch.zeros(2, *shape, device=CUDA) for shape in [(3, 64, 64), (1, 64, 64), (3, 8, 8)]
        )
        mask_logits, part_logits, boxes = move(segmenter).logits(image, segmenter.backbone(image))
        loss = mask_loss(mask_logits, mask) + part_loss(part_logits, parts, mask)
        assert (loss + box_loss(*boxes, mask[:, 0].long())).is_cuda
        assert segmenter.segment(image).main_mask().is_cuda


def move_state(owner):
    """The tables that a stage computed from the networks, which on a GPU would lie there."""
    for name, value in vars(owner).items():
        if isinstance(value, torch.nn.Module):
            move(value)
        elif torch.is_tensor(value):
            vars(owner)[name] = on_gpu(value)
        elif type(value).__module__.startswith("zstgan.training") and name != "optimiser":
            move_state(value)


@pytest.mark.parametrize("kind", ["align", "translate"])
@pytest.mark.parametrize("preset", ["edge", "small", "paper", "stargan"])
def test_the_training_stages(preset, kind, tiny, drawn):
    stage = make_stage(kind, tiny[preset], drawn)
    examples = stage.examples
    examples.sample(1, seeded())  # Computes the sampling weights.
    on_cpu = {name: vars(examples)[name] for name in ("labels", "_cumulative_weights")}
    with fake_gpu():
        move_state(stage)
        pixels = torch.empty(examples.pixels.shape, dtype=torch.uint8, device=CUDA)
        vars(examples).update(on_cpu, device=CUDA, _resident=pixels)
        for step, fraction in [(0, 0.0), (stage.recipe.critic_steps - 1, 0.9)]:
            terms = stage.losses(stage.draw(step, fraction, seeded(step)))
            assert all(term.is_cuda for term in terms.values())
    assert "visual_class" in terms or "adversarial" in terms
