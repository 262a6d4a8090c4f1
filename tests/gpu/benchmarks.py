"""Times the GPU path against its targets, and prints a Markdown table. Results are compared before timing.

"Eager" is what a GPU runs without the kernels and without graphs, in the same precision and layout.

usage: python -m tests.gpu.benchmarks
"""

import copy
import statistics
import sys
import time
from functools import partial

import numpy as np
import torch

from tests.training.stages import make_stage
from zstgan import Translator
from zstgan.config import PRESETS, amend
from zstgan.data.drawn import drawn_set
from zstgan.model.locate import open_model
from zstgan.ops import instance_norm, reference_ops, residual_block
from zstgan.ops.cuda_graphs import GraphCapture
from zstgan.ops.residual import residual_block_reference
from zstgan.runtime.backends.torch import TorchBackend
from zstgan.training.hardware import tune, uses_bf16

DEVICE = torch.device("cuda")


def milliseconds(work, calls=20):
    """The median of five rounds, after one that warms up."""
    rounds = []
    for _ in range(6):
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(calls):
            work()
        torch.cuda.synchronize()
        rounds.append((time.perf_counter() - began) * 1000 / calls)
    return statistics.median(rounds[1:])


def eagerly(work):
    return reference_ops()(work)


def assert_alike(actual, expected):
    assert (actual.float() - expected.float()).norm() <= 0.02 * expected.float().norm()


def activations(samples, dtype):
    """As in the paper's residual blocks at 256 pixels."""
    return torch.randn(samples, 64, 64, 256, device=DEVICE, dtype=dtype).permute(0, 3, 1, 2)


def norm(dtype):
    """The norm must read twice and write once, so the baseline is the time to copy as many bytes."""
    samples = max(
        8, 8 * torch.cuda.get_device_properties(DEVICE).L2_cache_size // activations(1, dtype).nbytes
    )
    x, scale = activations(samples, dtype), torch.randn(samples, 256, device=DEVICE)
    fused = partial(instance_norm, x, scale, scale, slope=0.2)
    assert_alike(fused(), eagerly(fused)())
    copying = milliseconds(partial(torch.empty_like(x).copy_, x))
    name = f"Norm, {dtype}, {x.nbytes >> 20} MiB, against a copy at {2 * x.nbytes / copying / 1e6:.0f} GB/s"
    yield name, milliseconds(fused), 1.5 * copying, 0.8


def block(dtype):
    x = activations(16, dtype).requires_grad_()
    weights = [torch.randn(256, 3, 3, 256).div(48).permute(0, 3, 1, 2) for _ in range(2)]
    weights = [weight.to(DEVICE, dtype).requires_grad_() for weight in weights]
    scales = [torch.randn(16, 256, device=DEVICE, requires_grad=True) for _ in range(2)]
    grad_y = torch.randn_like(x)

    def both_ways(op):
        y = op(x, weights, scales, scales, slope=0.2)
        return y, torch.autograd.grad(y, [x, *weights, *scales], grad_y)

    assert_alike(both_ways(residual_block)[0], both_ways(residual_block_reference)[0])
    ours, name = milliseconds(partial(both_ways, residual_block)), f"Residual block, {dtype}, with backward"
    yield f"{name}, against eager", ours, milliseconds(partial(both_ways, residual_block_reference)), 1.5
    compiled = torch.compile(residual_block_reference)
    yield f"{name}, against torch.compile", ours, milliseconds(partial(both_ways, compiled)), 1.0


def training(precision):
    ours = make_stage("translate", amend(PRESETS["edge"], {"precision": precision}), drawn_set(), DEVICE)
    tune(ours.nets, DEVICE)
    plain = copy.deepcopy(ours)
    ours.replay_with(GraphCapture(DEVICE))

    def steps(stage):
        """One of every kind that follows the paired steps."""
        return [stage.step(step, 0.5) for step in range(stage.recipe.cross_every)]

    assert_alike(*(torch.stack(list(run[0].values())) for run in (steps(ours), eagerly(steps)(plain))))
    times = [
        milliseconds(work, 5) / ours.recipe.cross_every
        for work in (partial(steps, ours), eagerly(partial(steps, plain)))
    ]
    yield f"`edge` training step, {precision}, against eager", *times, 3.0


def translation(model):
    torch.backends.cudnn.benchmark = False
    backend = TorchBackend(model, DEVICE.type)
    architecture, rng = model.manifest.architecture, np.random.default_rng(0)
    size, keep = architecture.size, np.full((32, 1), architecture.keep, np.float32)
    pixels = rng.integers(256, size=(32, size, size, 3), dtype=np.uint8)
    squares = (
        Translator(model, backend).finder.look(pixels)._replace(masks=np.ones(pixels.shape[:3], np.float32))
    )
    styles = np.stack(list(model.class_styles.values())[:1])

    @reference_ops()
    def plain():
        inputs = (pixels, styles, squares.masks[:, None], squares.parts, keep)
        return backend.paint_subjects(tuple(torch.tensor(each, device=DEVICE) for each in inputs)).cpu()

    ours = partial(backend.redraw_subjects, squares, styles, architecture.keep)
    assert_alike(torch.from_numpy(ours()).swapaxes(0, 1), plain())
    yield (
        f"Redrawing 32 subjects of {size} x {size}, host to host, against eager",
        milliseconds(ours),
        milliseconds(plain),
        2.0,
    )


def main(model):
    precision, dtype = ("bf16", torch.bfloat16) if uses_bf16("auto", DEVICE) else ("fp32", torch.float16)
    print("| Work | ms | Baseline, ms | Speed | Target | |\n|---|---|---|---|---|---|")
    missed = False
    for rows in (norm(torch.float32), norm(dtype), training(precision), translation(model), block(dtype)):
        for name, ours, baseline, target in rows:
            speed = baseline / ours
            missed |= speed < target
            verdict = "missed" if speed < target else "met"
            print(
                f"| {name} | {ours:.3f} | {baseline:.3f} | {speed:.2f}x | {target}x | {verdict} |", flush=True
            )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(open_model("flowers")))
