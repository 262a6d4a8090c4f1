"""Times the native engine against its peers, in fp32: python benchmarks/inference.py --threads 2

OpenVINO runs if `openvino` is installed, and ncnn if `ncnn` and `pnnx` are. The peers get the easier job:
fixed shapes, the style folded into the weights, and floats in and out.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import onnxruntime
import safetensors.numpy
import torch
from sklearn.datasets import load_sample_image
from torch import nn

from zstgan import _core
from zstgan.model.layers import Residual
from zstgan.model.locate import open_model
from zstgan.native import usable_cores
from zstgan.nets import layers, weights
from zstgan.pictures import to_signal

ROUNDS, TURN_SECONDS = 7, 0.12
SPIN_SECONDS = 0.03  # for the last contender's threads to go to sleep


class Skip(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Painter(nn.Sequential):
    def forward(self, source):
        x = super().forward(source)
        return source + torch.sigmoid(x[:, 3:]) * (torch.tanh(x[:, :3]) - source)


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


def built_in(batch, threads):
    model = open_model("flowers")
    stored = safetensors.numpy.load_file(model.file("weights"))
    native = _core.Engine(model.manifest.model_dump(), stored, threads=threads)
    encoder, generator = weights.load_content_encoder(model), weights.load_generator(model)
    style = model.class_styles["rose"][None]
    code = layers.unit_power(torch.tensor(style))
    for linear in generator.mapping:
        code = nn.functional.leaky_relu(linear(code), 0.2)
    steps = [in_standard_layers(layer, code) for layer in (*encoder.layers, *generator.layers)]
    pixels = np.stack([_core.centre_square(load_sample_image("flower.jpg"), 128, threads=1)] * batch)
    return (
        Painter(*steps, nn.PixelShuffle(generator.shuffle)),
        to_signal(pixels).copy(),
        lambda: native.redraw(pixels, style),
        lambda results: to_signal(results[0]),
    )


def on_onnxruntime(network, x, folder, threads):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(folder / "net.onnx", options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, {"x": x})[0]


def on_openvino(network, x, folder, threads):
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads,
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
    }
    request = openvino.Core().compile_model(folder / "net.onnx", "CPU", settings).create_infer_request()
    return lambda: request.infer([x], share_inputs=True, share_outputs=True)[0]


def on_ncnn(network, x, folder, threads):
    import ncnn

    torch.jit.trace(network, torch.from_numpy(x[:1])).save(folder / "net.pt")
    converter = Path(find_spec("pnnx").origin).with_name("pnnx")
    command = [converter, "net.pt", f"inputshape={list(x[:1].shape)}".replace(" ", ""), "fp16=0"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    net = ncnn.Net()
    net.opt.num_threads, net.opt.openmp_blocktime = threads, 1
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.opt.use_bf16_storage = False
    net.load_param(str(folder / "net.ncnn.param"))
    net.load_model(str(folder / "net.ncnn.bin"))

    def run(sample):  # It has no batches.
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(sample).clone())
            return np.array(extractor.extract("out0")[1])

    return lambda: [run(sample) for sample in x]


PEERS = {
    "ONNX Runtime": (on_onnxruntime, ["onnxruntime"]),
    "OpenVINO": (on_openvino, ["openvino"]),
    "ncnn": (on_ncnn, ["ncnn", "pnnx"]),
}
WORK = {"Three blocks": (three_blocks, (1, 8)), "Built-in model": (built_in, (1, 16))}


def checked_contenders(make, batch, threads):
    network, x, native, as_signal = make(batch, threads)
    example = torch.from_numpy(x)
    expected = network.eval()(example).numpy()
    contenders = {"native": native}
    with tempfile.TemporaryDirectory() as folder:
        torch.onnx.export(network, (example,), f"{folder}/net.onnx", input_names=["x"], dynamo=False)
        for name, (prepare, packages) in PEERS.items():
            if all(map(find_spec, packages)):
                contenders[name] = prepare(network, x, Path(folder), threads)
    for name, run in contenders.items():
        actual = as_signal(run()) if run is native else run()
        np.testing.assert_allclose(actual, expected, atol=1 / 127.5, err_msg=name)
    return contenders


def median_seconds(contenders, clock):
    calls = {name: [] for name in contenders}
    for _ in range(ROUNDS):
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The exporters are talkative.
    torch.manual_seed(0)
    torch.set_num_threads(options.threads)

    print(f"Median ms (times native). Threads {options.threads}, {_core.instruction_set()}.")
    print(f"\n| Work | Batch | native | {' | '.join(PEERS)} |\n|{'---|' * (3 + len(PEERS))}")
    for work, (make, batches) in WORK.items():
        for batch in batches:
            contenders = checked_contenders(make, batch, options.threads)
            seconds = median_seconds(contenders, time.process_time if options.cpu_time else time.perf_counter)
            cells = {
                name: f"{1e3 * own:.2f} ({own / seconds['native']:.2f}x)" for name, own in seconds.items()
            }
            row = " | ".join(cells.get(name, "not installed") for name in PEERS)
            print(f"| {work} | {batch} | {1e3 * seconds['native']:.2f} | {row} |", flush=True)


if __name__ == "__main__":
    main()
