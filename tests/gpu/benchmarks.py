"""Times the GPU path against its targets, and prints a Markdown table. Results are compared before timing.

"Eager" is what a GPU runs without the kernels and without graphs, in the same precision and layout.

usage: python -m tests.gpu.benchmarks training | translating [EXPORT]

With ZSTGAN_REHEARSAL set, it runs small on the CPU, and a missed target is no failure.
"""

import copy
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from itertools import chain
from pathlib import Path

import torch
from PIL import Image

from tests.training.stages import make_stage
from zstgan.config import PRESETS, amend
from zstgan.data.drawn import drawn_set
from zstgan.model.locate import open_model
from zstgan.native import usable_cores
from zstgan.nets.weights import load_redrawer
from zstgan.ops import instance_norm, reference_ops, residual_block
from zstgan.ops.cuda_graphs import GraphCapture
from zstgan.ops.residual import residual_block_reference
from zstgan.reporting import SILENT
from zstgan.runtime.backends.choice import open_backend
from zstgan.runtime.backends.sample import sample_inputs
from zstgan.runtime.bench.photos import write_photos
from zstgan.runtime.bench.run import BASELINE, bench
from zstgan.training.hardware import tune, uses_bf16

ON_GPU = "ZSTGAN_REHEARSAL" not in os.environ
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
BATCH, PHOTOS, SECONDS = (32, 2000, 1) if ON_GPU else (2, 4, 0)
BACKENDS = ["tensorrt", "onnx", "torch", BASELINE] if ON_GPU else ["native", "onnx", BASELINE]


def milliseconds(work, calls=20):
    """The median of five rounds, after one that warms up."""
    rounds, calls = [], calls if ON_GPU else 1
    for _ in range(6 if ON_GPU else 2):
        torch.get_device_module(DEVICE).synchronize()
        began = time.perf_counter()
        for _ in range(calls):
            work()
        torch.get_device_module(DEVICE).synchronize()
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
    cache = torch.cuda.get_device_properties(DEVICE).L2_cache_size if ON_GPU else 0
    samples = max(8, 8 * cache // activations(1, dtype).nbytes)
    x, scale = activations(samples, dtype), torch.randn(samples, 256, device=DEVICE)
    fused = partial(instance_norm, x, scale, scale, slope=0.2)
    assert_alike(fused(), eagerly(fused)())
    copying = milliseconds(partial(torch.empty_like(x).copy_, x))
    name = f"Norm, {dtype}, {x.nbytes >> 20} MiB, against a copy at {2 * x.nbytes / copying / 1e6:.0f} GB/s"
    yield name, milliseconds(fused), 1.5 * copying, 0.8


def block(dtype):
    x = activations(BATCH // 2, dtype).requires_grad_()
    weights = [torch.randn(256, 3, 3, 256).div(48).permute(0, 3, 1, 2) for _ in range(2)]
    weights = [weight.to(DEVICE, dtype).requires_grad_() for weight in weights]
    scales = [torch.randn(len(x), 256, device=DEVICE, requires_grad=True) for _ in range(2)]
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
    smaller = {} if ON_GPU else {"architecture": {"size": 64, "width": 8}, "translate": {"batch_size": 2}}
    recipe = amend(PRESETS["edge"], {"precision": precision, **smaller})
    ours = make_stage("translate", recipe, drawn_set(), DEVICE)
    tune(ours.nets, DEVICE)
    plain = copy.deepcopy(ours)
    if ON_GPU:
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


def against_eager(model):
    network = load_redrawer(model).to(DEVICE, memory_format=torch.channels_last)

    @reference_ops()
    def plainly(inputs):
        return network(**{name: torch.tensor(x, device=DEVICE) for name, x in inputs.items()}).cpu().numpy()

    graphs, inputs = (
        (open_backend(model, "torch", DEVICE.type).graph("redraw"), plainly),
        sample_inputs(model, BATCH),
    )
    ours, plain = (partial(graph, inputs) for graph in graphs)
    assert_alike(torch.from_numpy(ours()), torch.from_numpy(plain()))
    yield (
        f"Redrawing {BATCH} subjects, host to host, against eager",
        milliseconds(ours),
        milliseconds(plain),
        2.0,
    )


def backends(model):
    """The targets are for the one that `auto` picks. Times are for one image."""
    chosen = open_backend(model, "auto", DEVICE.type).name
    measure = partial(bench, model, SILENT, batch_size=BATCH, seconds=SECONDS, photos=PHOTOS)
    rows = {row.backend: row for row in measure(device=DEVICE.type, backends=BACKENDS).measurements}
    [on_cpu] = measure(device="cpu", backends=["native"]).measurements
    assert all(row.correct for row in (*rows.values(), on_cpu)), rows
    baseline = rows.pop(BASELINE)
    for name, row in rows.items():
        label, counts = f"`{name}`, {row.precision}", name == chosen
        host = [1000 / each.timings[-1].pictures_per_second for each in (row, baseline)]
        files, plain, cpu = (1000 / each.files_per_second for each in (row, baseline, on_cpu))
        yield f"{label}, host to host, against {BASELINE}", *host, counts and 2.0
        yield f"{label}, {PHOTOS:,} JPEGs, against {BASELINE}", files, plain, counts and 2.0
        yield f"{label}, {PHOTOS:,} JPEGs, against `native`", files, cpu, counts and 10.0


def jpeg_codecs():
    """From files to pixels on the host, cropping and compositing included, and on to JPEG again."""
    if not (ON_GPU and find_spec("nvidia") and find_spec("nvidia.nvimgcodec")):
        return
    from nvidia import nvimgcodec

    decoder, encoder = nvimgcodec.Decoder(), nvimgcodec.Encoder()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(usable_cores()) as pool:
        paths = list(map(str, write_photos(Path(folder), 128)))

        def nvidia():
            return encoder.encode([image.cpu() for image in decoder.read(paths)], "jpeg")

        def pillow():
            return list(pool.map(lambda path: Image.open(path).save(BytesIO(), "JPEG", quality=95), paths))

        times = (milliseconds(work, 2) / len(paths) for work in (nvidia, pillow))
        yield "nvImageCodec, which zstgan does not use, against Pillow on every core", *times, None


def main(part, model="flowers"):
    if part == "training":
        half = uses_bf16("auto", DEVICE) or not ON_GPU
        precision, dtype = ("bf16", torch.bfloat16) if half else ("fp32", torch.float16)
        tables = norm(torch.float32), norm(dtype), training(precision), block(dtype)
    else:
        tables = against_eager(open_model(model)), backends(open_model(model)), jpeg_codecs()
    print("| Work | ms | Baseline, ms | Speed | Target | |\n|---|---|---|---|---|---|")
    missed = False
    for name, ours, baseline, target in chain(*tables):
        speed = baseline / ours
        missed |= speed < (target or 0)
        verdict = f"{target}x | {'missed' if speed < target else 'met'}" if target else " | "
        print(f"| {name} | {ours:.3f} | {baseline:.3f} | {speed:.2f}x | {verdict} |", flush=True)
    return int(missed and ON_GPU)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
