"""Times training's fused ops against their plain-torch references, in turn, in one run."""

import argparse
import statistics
import time
from collections.abc import Callable

import numpy as np
import torch

from zstgan import ops
from zstgan.config import PRESETS
from zstgan.nets.critics import PatchCritic, StyleCritic
from zstgan.nets.visual import BackboneEncoder
from zstgan.reporting import SILENT
from zstgan.training.examples import Examples
from zstgan.training.hardware import keep_freed_memory, prefer_onednn
from zstgan.training.networks import Networks
from zstgan.training.survey import take_survey
from zstgan.training.translate import TranslateStage

Work = Callable[[], object]


def norm() -> Work:
    x = torch.randn(8, 32, 32, 256).permute(0, 3, 1, 2).requires_grad_()
    scale, shift = torch.randn(2, 8, 256)
    return lambda: torch.autograd.grad(ops.instance_norm(x, scale, shift, slope=0.2), x, x.detach())


def penalty(network: torch.nn.Module, critic: ops.PiecewiseLinear, real: torch.Tensor) -> Work:
    fake, mix, weights = torch.randn_like(real), torch.rand(len(real)), list(network.parameters())
    return lambda: torch.autograd.grad(
        ops.gradient_penalty(critic, real, fake, mix), weights, allow_unused=True
    )


def style_penalty(preset: str) -> Work:
    recipe = PRESETS[preset]
    network, count = StyleCritic(recipe.architecture, 384), recipe.align.batch_size
    real = torch.randn(count, recipe.architecture.style_size)
    return penalty(network, network.given(torch.randn(count, 384)), real)


def patch_penalty() -> Work:
    network = PatchCritic(PRESETS["paper"].architecture).to(memory_format=torch.channels_last)
    return penalty(network, network.realness, torch.randn(8, 128, 128, 3).permute(0, 3, 1, 2))


def stage_2_cycle(preset: str) -> Work:
    """Every kind of step once: critic steps, generator steps and one that translates back."""
    recipe = PRESETS[preset]
    nets = Networks(recipe.architecture, 4, None).to(memory_format=torch.channels_last)
    prefer_onednn(nets)
    pixels = np.random.default_rng(0).integers(256, size=(16, 128, 128, 3), dtype=np.uint8)
    examples, visual = Examples(pixels, torch.arange(16) % 4, None, torch.device("cpu")), nets.visual_encoder
    survey = take_survey(visual, examples, SILENT) if isinstance(visual, BackboneEncoder) else None
    stage = TranslateStage(recipe.translate, nets, examples, survey, 0, bf16=False)
    steps = recipe.translate.critic_steps * recipe.translate.cross_every
    return lambda: [stage.step(step, 0) for step in range(steps)]


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(name: str, work: Work, rounds: int) -> None:
    fused, plain = [], []
    for _ in range(1 + rounds):
        fused.append(seconds(work))
        with ops.reference_ops():
            plain.append(seconds(work))
    ours, theirs = (1000 * statistics.median(times[1:]) for times in (fused, plain))
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    torch.set_num_threads(parser.parse_args().threads)
    keep_freed_memory()
    print("| Work, fp32 | Fused, ms | Plain torch, ms | Ratio |\n|---|---|---|---|")
    compare("Norm and its backward, 8 x 256 x 32 x 32", norm(), 20)
    compare("Penalty and its backward, `edge` D_s", style_penalty("edge"), 50)
    compare("Penalty and its backward, `paper` D_s", style_penalty("paper"), 10)
    compare("Penalty and its backward, `paper` D_d", patch_penalty(), 3)
    compare("Stage 2, `edge`, 4 steps", stage_2_cycle("edge"), 3)
    compare("Stage 2, `paper`, 5 steps", stage_2_cycle("paper"), 1)


if __name__ == "__main__":
    main()
