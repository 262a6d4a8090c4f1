"""Times each network of `flowers` on the native engine and on its peers: python benchmarks/inference.py

OpenVINO runs if `openvino` is installed, and ncnn if `ncnn` and `pnnx` are. The peers get the easier job:
fixed shapes, the style and the parts folded into the weights, the sketch ready made, and floats in and out.
Each is timed at the fastest of its settings and precisions that stays within 50 dB of PyTorch in fp32, or
for the segmenter at an IoU of 0.99.
"""

import argparse
import copy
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
from sklearn.datasets import load_sample_image
from torch import nn

from zstgan import Translator, _core
from zstgan.io.images import to_signal
from zstgan.native import usable_cores
from zstgan.nets import layers, weights
from zstgan.nets.sketch import SKETCH_CHANNELS, coverage, sketch_of
from zstgan.nets.tracing import tracing

ROUNDS, TRIAL_ROUNDS, TURN_SECONDS = 7, 2, 0.1
SPIN_SECONDS = 0.03  # for the last contender's threads to go to sleep
LEAST_DECIBELS, LEAST_IOU = 50, 0.99


class Skip(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class PlainVisualEncoder(nn.Module):
    def __init__(self, encoder, parts):
        super().__init__()
        self.encoder = encoder
        self.register_buffer("parts", parts)

    def forward(self, planes):
        return self.encoder(planes[:, :3], planes[:, 3:], self.parts)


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


def closeness(actual, expected, peak=None):
    """Whether a result is within the bound, and its error in words."""
    error = np.square(np.float64(actual).reshape(expected.shape) - expected).mean()
    decibels = 10 * np.log10((peak or np.ptp(expected)) ** 2 / max(error, 1e-20))
    return decibels >= LEAST_DECIBELS, f"{decibels:.0f} dB"


def mask_closeness(actual, expected):
    first, second = (packed.reshape(expected.shape)[:, :64] > 0.5 for packed in (actual, expected))
    overlap = (first & second).sum() / (first | second).sum()
    return overlap >= LEAST_IOU, f"IoU {overlap:.4f}"


def segmenter(translator, crop):
    """The network, its input, the native call, what makes that call's result the network's, and the bound."""
    native = partial(translator.backend.run, "finder", {"pixels": crop["pixels"]})
    network = weights.load_segmenter(translator.model)
    return network, to_signal(crop["pixels"]).copy(), native, np.asarray, mask_closeness


def visual_encoder(translator, crop):
    inputs = crop | {"picture": to_signal(crop["pixels"]).copy()}
    return (
        PlainVisualEncoder(weights.load_visual_encoder(translator.model), torch.tensor(crop["parts"])),
        np.concatenate([inputs["picture"], crop["mask"]], axis=1),
        partial(translator.backend.run, "visual_encoder", inputs),
        np.asarray,
        closeness,
    )


def generator(translator, crop):
    model, keep = translator.model, 0.5  # From here up, no outline grows.
    encoder, decoder = weights.load_redrawer(model).children()
    style = torch.tensor(model.class_styles["rose"][None])
    code = layers.unit_power(style) if decoder.unit_styles else style
    for linear in decoder.mapping:
        code = nn.functional.leaky_relu(linear(code), 0.2)
    code = code + decoder.keep_projection(4 * torch.tensor([[keep, 0]]))
    source, mask, parts = map(torch.tensor, (to_signal(crop["pixels"]), crop["mask"], crop["parts"]))
    cover, keeps = coverage(mask), torch.full((1, 1), keep)
    shares = parts * nn.functional.avg_pool2d(cover, 8)

    def plain(layer):
        if not isinstance(layer, layers.AddParts):
            return in_standard_layers(layer, code)
        return Offset(layer(torch.zeros(1, len(layer.weight), *shares.shape[2:]), style, shares))

    steps = [*map(plain, (*encoder.layers, *decoder.layers)), nn.PixelShuffle(decoder.shuffle)]
    return (
        PlainSubjectGenerator(steps),
        torch.cat([sketch_of(source, cover, keeps, decoder.masked), source, cover], dim=1).numpy().copy(),
        partial(translator.backend.run, "redraw", crop | {"style": style.numpy(), "keep": keeps.numpy()}),
        lambda results: to_signal(results[..., :3]),
        partial(closeness, peak=2),
    )


def on_torch_compile(network, x, folder, threads):
    """Like each peer, it yields the name and the call of every setting that is worth trying."""
    from torch._inductor import config

    example = torch.from_numpy(x).contiguous(memory_format=torch.channels_last)
    torch.compiler.reset()
    compiled = torch.compile(copy.deepcopy(network).to(memory_format=torch.channels_last), dynamic=False)

    def run(in_bf16):
        with torch.autocast("cpu", torch.bfloat16, enabled=in_bf16):
            return compiled(example).float().numpy()

    for precision in ("fp32", "bf16"):
        with config.patch(freezing=True):
            run(precision == "bf16")
        yield precision, partial(run, precision == "bf16")


def on_onnxruntime(network, x, folder, threads):
    levels = onnxruntime.GraphOptimizationLevel
    for layout, level in {"blocked": levels.ORT_ENABLE_ALL, "NCHW": levels.ORT_ENABLE_EXTENDED}.items():
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.graph_optimization_level = threads, level
        options.add_session_config_entry("session.force_spinning_stop", "1")
        session = onnxruntime.InferenceSession(folder / "net.onnx", options, ["CPUExecutionProvider"])
        yield f"fp32, {layout}", lambda session=session: session.run(None, {"x": x})[0]


def on_openvino(network, x, folder, threads):
    import openvino

    settings = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    for precision in ("f32", "bf16"):
        settings["INFERENCE_PRECISION_HINT"] = precision
        request = openvino.Core().compile_model(folder / "net.onnx", "CPU", settings).create_infer_request()
        yield precision, lambda own=request: own.infer([x], share_inputs=True, share_outputs=True)[0]


def on_ncnn(network, x, folder, threads):
    import ncnn

    with tracing():
        torch.jit.trace(network, torch.from_numpy(x), check_trace=False).save(folder / "net.pt")
    converter = Path(find_spec("pnnx").origin).with_name("pnnx")
    command = [converter, "net.pt", f"inputshape={list(x.shape)}".replace(" ", ""), "fp16=0"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)

    def run(net):
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(x[0]).clone())
            return np.array(extractor.extract("out0")[1])

    for precision in ("fp32", "bf16"):
        net = ncnn.Net()
        net.opt.num_threads, net.opt.openmp_blocktime = threads, 1
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        net.opt.use_bf16_storage = precision == "bf16"
        if net.load_param(str(folder / "net.ncnn.param")) == 0:  # Or else it lacks an operator.
            net.load_model(str(folder / "net.ncnn.bin"))
            yield precision, partial(run, net)


PEERS = {
    "OpenVINO": (on_openvino, ["openvino"]),
    "ONNX Runtime": (on_onnxruntime, ["onnxruntime"]),
    "ncnn": (on_ncnn, ["ncnn", "pnnx"]),
    "torch.compile": (on_torch_compile, ["torch"]),
}
NETWORKS = {"Segmenter": segmenter, "E_v": visual_encoder, "E_i and G": generator}


def best_contenders(network, x, native, as_output, judge, peers, clock):
    """The native call, and each peer's fastest, by name; and what is to be said of each."""
    expected = network.eval()(torch.from_numpy(x)).numpy()
    is_close, error = judge(as_output(native()), expected)
    assert is_close, f"The native engine is at {error}"
    contenders, notes = {"native": native}, [f"native {error}"]
    with tempfile.TemporaryDirectory() as folder:
        with tracing():
            file = f"{folder}/net.onnx"
            torch.onnx.export(network, (torch.from_numpy(x),), file, input_names=["x"], dynamo=False)
        for name in peers:
            settings = {}
            for setting, run in PEERS[name][0](network, x, Path(folder), usable_cores()):
                is_close, error = judge(run(), expected)
                if is_close:
                    settings[f"{name} {setting}, {error}"] = run
                else:
                    notes.append(f"({name} {setting} is out of bounds, {error})")
            if trial := median_seconds(settings, clock, TRIAL_ROUNDS):
                notes.append(min(trial, key=trial.get))
                contenders[name] = settings[notes[-1]]
    return contenders, notes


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


@torch.no_grad()
def main():
    installed = [name for name, (_, packages) in PEERS.items() if all(map(find_spec, packages))]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", nargs="+", choices=installed, default=installed)
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The exporters are talkative.
    torch.set_num_threads(usable_cores())
    clock, all_notes = time.process_time if options.cpu_time else time.perf_counter, []
    translator = Translator.load("flowers", "native")
    crop = translator.core.of_crop(load_sample_image("flower.jpg")).inputs(0)

    print(f"Median ms (times native). Cores {usable_cores()}, {_core.instruction_set()}.\n")
    print(f"| Network | native | {' | '.join(options.peers)} |\n|{'---|' * (2 + len(options.peers))}")
    for network, make in NETWORKS.items():
        contenders, notes = best_contenders(*make(translator, crop), options.peers, clock)
        all_notes.append(f"{network}: {'; '.join(notes)}")
        seconds = median_seconds(contenders, clock, ROUNDS)
        cells = {name: f"{1e3 * own:.2f} ({own / seconds['native']:.2f}x)" for name, own in seconds.items()}
        row = " | ".join(cells.get(name, "does not run it") for name in options.peers)
        print(f"| {network} | {1e3 * seconds['native']:.2f} | {row} |", flush=True)
    print("", *all_notes, sep="\n")


if __name__ == "__main__":
    main()
