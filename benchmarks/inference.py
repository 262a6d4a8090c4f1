"""Times the native engine against its peers, in fp32: python benchmarks/inference.py --threads 2

OpenVINO runs if `openvino` is installed, and ncnn if `ncnn` and `pnnx` are. The peers get the easier job:
fixed shapes, the style and the parts folded into the weights, the sketch ready made, and floats in and out.
Each is timed at the fastest of a few settings. First comes a whole 640 px photo, with its subject to find.
"""

import argparse
import copy
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from PIL import Image
from sklearn.datasets import load_sample_image
from torch import nn

from zstgan import Translator, _core
from zstgan.io.images import to_signal
from zstgan.model.layers import Residual
from zstgan.model.locate import open_model
from zstgan.native import usable_cores
from zstgan.nets import layers, weights
from zstgan.nets.sketch import SKETCH_CHANNELS, coverage, sketch_of
from zstgan.runtime.scene import Photo
from zstgan.runtime.settings import Settings

ROUNDS, TRIAL_ROUNDS, TURN_SECONDS = 7, 2, 0.12
SPIN_SECONDS = 0.03  # for the last contender's threads to go to sleep


class Skip(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class PlainGenerator(nn.Sequential):
    def forward(self, source):
        x = super().forward(source)
        return source + torch.sigmoid(x[:, 3:]) * (torch.tanh(x[:, :3]) - source)


class Offset(nn.Module):
    def __init__(self, values):
        super().__init__()
        self.register_buffer("values", values)

    def forward(self, x):
        return x + self.values


class SketchBranch(nn.Sequential):
    """What it makes of the sketch is added to the features."""


class PlainSubjectGenerator(nn.ModuleList):
    def forward(self, planes):
        sketch, source, cover = planes.split([SKETCH_CHANNELS, 3, 1], dim=1)
        x = sketch
        for step in self:
            x = x + step(sketch) if isinstance(step, SketchBranch) else step(x)
        return source + cover * (torch.tanh(x[:, :3]) - source)


def folded(conv, modulation, code, *, normalised=True, slope=1.0):
    plain = nn.Conv2d(conv.in_channels, conv.out_channels, conv.kernel_size, conv.stride, 1)
    steps, plain.weight, plain.bias = [plain], conv.weight, conv.bias
    if modulation is not None:
        scale, shift = (nn.Parameter(values[0].clone()) for values in modulation(code))
        if normalised:
            steps.append(nn.InstanceNorm2d(conv.out_channels, affine=True))
            steps[-1].weight, steps[-1].bias = scale, shift
        else:
            plain.weight, plain.bias = nn.Parameter(conv.weight * scale[:, None, None, None]), shift
    return steps if slope == 1 else [*steps, nn.LeakyReLU(slope) if slope else nn.ReLU()]


def in_standard_layers(layer, code):
    match layer:
        case layers.Conv():
            steps = folded(layer.conv, layer.modulation, code, normalised=layer.normalised, slope=layer.slope)
            return nn.Sequential(*steps)
        case layers.Residual():
            first = folded(layer.conv1, layer.modulation1, code, slope=layer.slope)
            return Skip(*first, *folded(layer.conv2, layer.modulation2, code))
        case layers.Upsample():
            return nn.Upsample(scale_factor=2, mode="bilinear")
        case layers.AddSketch():
            return SketchBranch(in_standard_layers(layer.branch, code))


def three_blocks(batch, threads):
    """The network, its input, the native call, and what turns that call's result into the network's."""
    plan, code = [Residual(channels=256, styled=True)] * 3, torch.randn(1, 256)
    blocks = nn.ModuleList(layers.build_layer(layer, 256) for layer in plan)
    stored = {f"layers.{name}": values.numpy() for name, values in blocks.state_dict().items()}
    native = _core.Network([layer.model_dump() for layer in plan], stored, channels=256, code_size=256)
    maps = torch.randn(batch, 32, 32, 256).numpy()
    return (
        nn.Sequential(*(in_standard_layers(block, code) for block in blocks)),
        maps.transpose(0, 3, 1, 2).copy(),
        lambda: [native.run(x, code[0].numpy(), threads=threads) for x in maps],
        lambda results: np.stack(results).transpose(0, 3, 1, 2),
    )


def load(name, threads):
    """The model, its native engine, E_i and G in torch, a style, and that style's code."""
    model = open_model(name)
    stored = model.weights("content_encoder", "generator")
    native = _core.Engine(model.manifest.model_dump(), stored, threads=threads)
    encoder, generator = weights.load_content_encoder(model), weights.load_generator(model)
    style = model.class_styles["rose"][None]
    code = layers.unit_power(torch.tensor(style)) if generator.unit_styles else torch.tensor(style)
    for linear in generator.mapping:
        code = nn.functional.leaky_relu(linear(code), 0.2)
    return model, native, encoder, generator, style, code


def subject_model(batch, threads):
    _, native, encoder, generator, style, code = load("flowers", threads)
    translator, keep = Translator.load("flowers", device="cpu"), 0.5  # From here up, no outline grows.
    if generator.keep_projection is not None:
        code = code + generator.keep_projection(4 * torch.tensor([[keep, 0]]))
    scene = translator.scene(
        Photo.read(Image.fromarray(load_sample_image("flower.jpg"))), Settings(), threads
    )
    crops = {port: x.repeat(batch, axis=0) for port, x in scene.crops.inputs(0).items()}
    source, mask, parts = map(torch.tensor, (to_signal(crops["pixels"]), crops["mask"], crops["parts"]))
    cover = coverage(mask)
    shares = (parts * nn.functional.avg_pool2d(cover, 8))[:1]

    def plain(layer):
        if not isinstance(layer, layers.AddParts):
            return in_standard_layers(layer, code)
        return Offset(
            layer(torch.zeros(1, len(layer.weight), *shares.shape[2:]), torch.tensor(style), shares)
        )

    return (
        PlainSubjectGenerator(
            [*map(plain, (*encoder.layers, *generator.layers)), nn.PixelShuffle(generator.shuffle)]
        ),
        torch.cat(
            [sketch_of(source, cover, torch.full((batch, 1), keep), generator.masked), source, cover], dim=1
        )
        .numpy()
        .copy(),
        lambda: native.redraw_subjects(crops["pixels"], crops["mask"], crops["parts"], keep, style),
        lambda results: to_signal(results[0, ..., :3]),
    )


def small_model(batch, threads):
    _, native, encoder, generator, style, code = load("flowers-small", threads)
    steps = [in_standard_layers(layer, code) for layer in (*encoder.layers, *generator.layers)]
    pixels = np.stack([_core.centre_crop(load_sample_image("flower.jpg"), 128, threads=1)] * batch)
    return (
        PlainGenerator(*steps, nn.PixelShuffle(generator.shuffle)),
        to_signal(pixels).copy(),
        lambda: native.redraw(pixels, style),
        lambda results: to_signal(results[0]),
    )


def one_by_one(run, x):
    return lambda: np.concatenate([run(sample) for sample in x[:, None]])


def on_torch_compile(network, x, folder, threads):
    """Like each peer, it yields the name and the call of every setting that is worth trying."""
    from torch._inductor import config

    network = copy.deepcopy(network).to(memory_format=torch.channels_last)
    example = torch.from_numpy(x).contiguous(memory_format=torch.channels_last)
    torch.compiler.reset()
    with config.patch(freezing=True):
        whole = torch.compile(network, fullgraph=True, dynamic=False)
        whole(example)
        whole(example[:1])
    yield "frozen", lambda: whole(example).numpy()
    if len(x) > 1:
        yield "frozen, one by one", lambda: torch.cat([whole(sample) for sample in example.split(1)]).numpy()
    plain = torch.compile(lambda sample: network(sample), fullgraph=True, dynamic=False)
    yield "default, one by one", lambda: torch.cat([plain(sample) for sample in example.split(1)]).numpy()


def on_onnxruntime(network, x, folder, threads):
    def session(file, level):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.graph_optimization_level = threads, level
        options.add_session_config_entry("session.force_spinning_stop", "1")
        opened = onnxruntime.InferenceSession(folder / file, options, providers=["CPUExecutionProvider"])
        return lambda batch: opened.run(None, {"x": batch})[0]

    levels = onnxruntime.GraphOptimizationLevel
    for layout, level in {"blocked": levels.ORT_ENABLE_ALL, "NCHW": levels.ORT_ENABLE_EXTENDED}.items():
        yield layout, partial(session("batch.onnx", level), x)
        if len(x) > 1:
            yield f"{layout}, one by one", one_by_one(session("single.onnx", level), x)


def on_openvino(network, x, folder, threads):
    import openvino

    def compiled(file, **settings):
        settings |= {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
        return openvino.Core().compile_model(folder / file, "CPU", {"ENABLE_CPU_PINNING": False, **settings})

    whole = compiled("batch.onnx", PERFORMANCE_HINT="LATENCY").create_infer_request()
    yield "latency", lambda: whole.infer([x], share_inputs=True, share_outputs=True)[0]
    if len(x) == 1:
        return
    single = compiled("single.onnx", PERFORMANCE_HINT="LATENCY").create_infer_request()
    yield "latency, one by one", one_by_one(lambda sample: single.infer([sample], share_inputs=True)[0], x)
    streams = compiled("single.onnx", NUM_STREAMS=str(threads))
    requests = [streams.create_infer_request() for _ in x]

    def in_streams():
        for request, sample in zip(requests, x[:, None], strict=True):
            request.start_async([sample], share_inputs=True)
        for request in requests:
            request.wait()
        return np.concatenate([request.get_output_tensor().data for request in requests])

    yield "a stream for each thread", in_streams


def on_ncnn(network, x, folder, threads):
    import ncnn

    torch.jit.trace(network, torch.from_numpy(x[:1])).save(folder / "net.pt")
    converter = Path(find_spec("pnnx").origin).with_name("pnnx")
    command = [converter, "net.pt", f"inputshape={list(x[:1].shape)}".replace(" ", ""), "fp16=0"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def run(net, sample):  # It has no batches.
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(sample[0]).clone())
            return np.array(extractor.extract("out0")[1])[None]

    for name, tiles in {"own choice": "246", "F(2, 3)": "2", "F(4, 3)": "4", "F(6, 3)": "6"}.items():
        net = ncnn.Net()
        net.opt.num_threads, net.opt.openmp_blocktime = threads, 1
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        net.opt.use_bf16_storage = False
        for tile in "246":
            setattr(net.opt, f"use_winograd{tile}3_convolution", tile in tiles)
        net.load_param(str(folder / "net.ncnn.param"))
        net.load_model(str(folder / "net.ncnn.bin"))
        yield name, one_by_one(partial(run, net), x)


PEERS = {
    "torch.compile": (on_torch_compile, ["torch"]),
    "ONNX Runtime": (on_onnxruntime, ["onnxruntime"]),
    "OpenVINO": (on_openvino, ["openvino"]),
    "ncnn": (on_ncnn, ["ncnn", "pnnx"]),
}
WORK = {
    "Three blocks": (three_blocks, (1, 8)),
    "`flowers`, 256 px": (subject_model, (1, 8)),
    "`flowers-small`, 128 px": (small_model, (1, 16)),
}


def best_contenders(make, batch, threads, clock):
    """The native call, and each peer's fastest, by name; and the settings that those have."""
    network, x, native, as_signal = make(batch, threads)
    example = torch.from_numpy(x)
    check = partial(np.testing.assert_allclose, desired=network.eval()(example).numpy(), atol=1 / 127.5)
    check(as_signal(native()), err_msg="native")
    contenders, chosen = {"native": native}, {}
    with tempfile.TemporaryDirectory() as folder:
        for file, inputs in {"batch.onnx": example, "single.onnx": example[:1]}.items():
            torch.onnx.export(network, (inputs,), f"{folder}/{file}", input_names=["x"], dynamo=False)
        for name, (prepare, packages) in PEERS.items():
            if not all(map(find_spec, packages)):
                continue
            settings = dict(prepare(network, x, Path(folder), threads))
            for setting, run in settings.items():
                check(run(), err_msg=f"{name}, {setting}")
            trial = median_seconds(settings, clock, TRIAL_ROUNDS)
            chosen[name] = min(trial, key=trial.get)
            contenders[name] = settings[chosen[name]]
    return contenders, chosen


def median_seconds(contenders, clock, rounds):
    calls = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            time.sleep(SPIN_SECONDS)
            run()  # It gets its weights back into the caches.
            end = clock() + TURN_SECONDS
            while (began := clock()) < end:
                run()
                calls[name].append(clock() - began)
    return {name: statistics.median(seconds) for name, seconds in calls.items()}


def whole_photo(threads, clock):
    """From a decoded image to an image, as `Translator.translate` does it, and then each step alone."""
    translator, settings = Translator.load("flowers", device="cpu"), Settings()
    photo, style = Image.fromarray(load_sample_image("flower.jpg")), translator.style(name="rose")
    scene = translator.scene(Photo.read(photo), settings, threads)
    [(_, redrawn)] = translator.redraw([(scene, style)], settings, threads)
    steps = {
        "in all": partial(translator.translate, photo, style),
        "finding": lambda: translator.scene(Photo.read(photo), settings, threads),
        "redrawing": lambda: list(translator.redraw([(scene, style)], settings, threads)),
        "compositing": partial(scene.image, redrawn, threads),
    }
    times = ", ".join(f"{1e3 * own:.1f} {step}" for step, own in median_seconds(steps, clock, ROUNDS).items())
    return f"A photo of {photo.width} x {photo.height}, subjects {len(scene.crops)}, median ms: {times}."


@torch.no_grad()
def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--photo-only", action="store_true", help="leave out the peers, which take minutes")
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])  # Translator takes them all.
    warnings.simplefilter("ignore")  # The exporters are talkative.
    torch.manual_seed(0)
    torch.set_num_threads(options.threads)
    clock, choices = time.process_time if options.cpu_time else time.perf_counter, []

    print(f"Median ms (times native). Threads {options.threads}, {_core.instruction_set()}.")
    print(whole_photo(options.threads, clock), flush=True)
    if options.photo_only:
        return
    print(f"\n| Work | Batch | native | {' | '.join(PEERS)} |\n|{'---|' * (3 + len(PEERS))}")
    for work, (make, batches) in WORK.items():
        for batch in batches:
            contenders, chosen = best_contenders(make, batch, options.threads, clock)
            choices.append(f"{work}, batch {batch}: " + "; ".join(map(": ".join, chosen.items())))
            seconds = median_seconds(contenders, clock, ROUNDS)
            cells = {
                name: f"{1e3 * own:.2f} ({own / seconds['native']:.2f}x)" for name, own in seconds.items()
            }
            row = " | ".join(cells.get(name, "not installed") for name in PEERS)
            print(f"| {work} | {batch} | {1e3 * seconds['native']:.2f} | {row} |", flush=True)
    print("\nThe fastest settings:", *choices, sep="\n")


if __name__ == "__main__":
    main()
