"""Times training's fused ops against their plain-torch references, in turn, in one run."""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
import torch

from zstgan import ops
from zstgan.config import PRESETS
from zstgan.nets.critics import PatchCritic, StyleCritic
from zstgan.reporting import SILENT
from zstgan.training.families import family_of
from zstgan.training.hardware import keep_freed_memory, tune, uses_bf16
from zstgan.training.inputs.examples import Examples
from zstgan.training.networks import Networks

Work = Callable[[], object]


def norm() -> Work:
    x = torch.randn(8, 32, 32, 256).permute(0, 3, 1, 2).requires_grad_()
    scale, shift = torch.randn(2, 8, 256)
    return lambda: torch.autograd.grad(ops.instance_norm(x, scale, shift, slope=0.2), x, x.detach())


def block() -> Work:
    x = torch.randn(8, 32, 32, 256).permute(0, 3, 1, 2).requires_grad_()
    weights = [(torch.randn(256, 3, 3, 256) / 48).permute(0, 3, 1, 2).requires_grad_() for _ in range(2)]
    scales, shifts = (pair.unbind() for pair in torch.randn(2, 2, 8, 256))
    return lambda: torch.autograd.grad(
        ops.residual_block(x, weights, scales, shifts), [x, *weights], x.detach()
    )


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


def stage_2_cycle(preset: str, *, bf16: bool = False) -> list[Work]:
    """Every kind of step once: critic steps, generator steps and one that translates back."""
    recipe = PRESETS[preset]
    nets = Networks(recipe.architecture, 4, None)
    tune(nets, torch.device("cpu"))
    size = recipe.architecture.size
    pixels = np.random.default_rng(0).integers(256, size=(16, size, size, 3), dtype=np.uint8)
    labels, device = torch.arange(16) % 4, torch.device("cpu")
    examples = Examples(pixels, labels, None, device)
    family = family_of(recipe.architecture)
    cache = family.cache_features(nets, examples, SILENT)
    stage = family.stage_2(recipe.translate, nets, examples, cache, 0, bf16=bf16)
    steps = recipe.translate.critic_steps * recipe.translate.cross_every
    return [partial(stage.step, step, 0.3) for step in range(steps)]


def transformer_calls(step: Work) -> Work:
    """Only the transformer blocks of `step`, with their backward passes where the step has them."""
    calls = []

    def record(block: ops.FrozenTransformerBlock, x: torch.Tensor) -> torch.Tensor:
        calls.append((block, x.detach().requires_grad_(x.requires_grad), torch.is_autocast_enabled("cpu")))
        return block.reference(x)  # Its results have the types that torch's layers need.

    with patch.object(ops.FrozenTransformerBlock, "forward", record):
        step()

    def repeat() -> None:
        for block, x, rounds in calls:
            with torch.autocast("cpu", torch.bfloat16, rounds):
                y = block(x)
            if y.requires_grad:
                torch.autograd.grad(y, x, y.detach())

    return repeat


def compare(
    clock: Callable[[], float],
    name: str,
    parts: list[Work],
    rounds: int,
    plainly: Callable[[Work], Work] | None = None,
) -> None:
    """The two take turns at each part, so that a machine whose speed drifts treats them alike."""

    def seconds(work: Work) -> float:
        start = clock()
        work()
        return clock() - start

    def both(work: Work) -> tuple[float, float]:
        return seconds(work), seconds((plainly or ops.reference_ops())(work))

    both(parts[-1])  # The last part uses every network, which warms them all.
    totals = [np.sum([both(work) for work in parts], axis=0) for _ in range(rounds)]
    ours, theirs = 1000 * np.median(totals, axis=0)
    print(f"| {name} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.2f} |", flush=True)


def transformer_kernel(row: Callable[..., None], *, bf16: bool) -> None:
    step, precision = stage_2_cycle("edge", bf16=bf16)[0], ", bf16" if bf16 else ""
    switched_off = patch.object(ops.FrozenTransformerBlock, "forward", ops.FrozenTransformerBlock.reference)
    row(f"Transformer blocks in an `edge` step{precision}", [transformer_calls(step)], 3, switched_off)
    row(f"That whole step, with only this kernel switched off{precision}", [step], 3, switched_off)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--only", choices=["ops", "transformer", "steps"])
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(options.threads)
    keep_freed_memory()
    row = partial(compare, time.process_time if options.cpu_time else time.perf_counter)

    print(f"Median ms, fp32 unless marked. Threads {options.threads}, {ops.native_instruction_set()}.")
    print("\n| Work | Fused | Plain torch | Ratio |\n|---|---|---|---|")
    precisions = (False, True) if uses_bf16("auto", torch.device("cpu")) else (False,)
    if options.only in (None, "ops"):
        row("Norm and its backward, 8 x 256 x 32 x 32", [norm()], 20)
        row("Residual block and its backward, the same", [block()], 3)
        row("Penalty and its backward, `small` D_s", [style_penalty("small")], 50)
        row("Penalty and its backward, `paper` D_s", [style_penalty("paper")], 10)
        row("Penalty and its backward, `paper` D_d", [patch_penalty()], 3)
    if options.only in (None, "transformer"):
        for bf16 in precisions:
            transformer_kernel(row, bf16=bf16)
    if options.only in (None, "steps"):
        for preset, bf16 in product(("edge", "small"), precisions):
            row(f"Stage 2, `{preset}`, 4 steps{', bf16' * bf16}", stage_2_cycle(preset, bf16=bf16), 3)
        row("Stage 2, `paper`, 5 steps", stage_2_cycle("paper"), 1)


if __name__ == "__main__":
    main()
