"""What feeds a GPU, run on the CPU."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

from zstgan import Translator, ZstganError
from zstgan.model.locate import open_model
from zstgan.native import core
from zstgan.nets.devices import choose_device
from zstgan.nets.examples import redraw_example
from zstgan.nets.weights import load_redrawer
from zstgan.runtime import pipeline
from zstgan.runtime.backends.micro_batching import MicroBatcher
from zstgan.runtime.backends.sample import sample_inputs
from zstgan.runtime.backends.steady import SteadyGraph, steady_parts
from zstgan.runtime.backends.torch import halved_if_exact
from zstgan.runtime.bench.photos import write_photos

CPU = torch.device("cpu")


def numbered(count, side=2):
    return np.arange(count, dtype=np.uint8)[:, None, None, None] * np.ones((side, side, 3), np.uint8)


def test_any_batch_runs_in_a_few_shapes():
    sizes = set()
    for count in range(1, 50):
        parts = list(steady_parts({"pixels": numbered(count)}, 24))
        sizes |= {len(part["pixels"]) for _, part in parts}
        assert np.array_equal(
            np.concatenate([part["pixels"][:rows] for rows, part in parts]), numbered(count)
        )
    assert sizes == {1, 4, 8, 16, 24}


def test_a_shape_that_recurs_gets_a_graph_that_sees_no_other():
    seen = []

    def new_graph():
        seen.append(shapes := [])
        return lambda inputs: shapes.append(inputs["pixels"].shape[:2]) or inputs["pixels"] + 1

    graph = SteadyGraph(new_graph(), new_graph, most_rows=8, most_shapes=2)
    for count, side in [(3, 2), (7, 2), (1, 5)] * 4:
        assert np.array_equal(graph({"pixels": numbered(count, side)}), numbered(count, side) + 1)
    assert seen[1:] == [[(4, 2)] * 2, [(8, 2)] * 2]


def test_parts_on_streams_equal_the_native_engine():
    model = open_model("flowers-small")
    network = load_redrawer(model)
    batcher = MicroBatcher(lambda inputs: network(**inputs), CPU)
    inputs = sample_inputs(model, 3, 32)
    actual, expected = (
        batcher(inputs),
        Translator.load("flowers-small", "native").backend.run("redraw", inputs),
    )
    assert np.abs(actual.astype(int) - expected).max() <= 1


def cramped(room, sizes):
    def network(inputs):
        sizes.append(len(inputs["pixels"]))
        if sizes[-1] > room:
            raise torch.OutOfMemoryError
        return inputs["pixels"]

    return MicroBatcher(network, CPU)


def test_parts_shrink_until_they_fit_and_stay_small():
    batcher = cramped(5, sizes := [])
    for count in (18, 8):
        assert np.array_equal(batcher({"pixels": numbered(count, 256)}), numbered(count, 256))
    assert sizes == [16, 8, *[4] * 7]
    with pytest.raises(ZstganError, match=r"one image of 8 x 8\. Use a smaller `size`"):
        cramped(0, [])({"pixels": numbered(3, 8)})


def test_fp16_is_taken_only_where_it_is_within_50_decibels():
    model = open_model("flowers-small")
    network, example = (
        load_redrawer(model),
        redraw_example(model, 1, 32, 32, torch.Generator().manual_seed(0)),
    )
    assert halved_if_exact(network, example, CPU) is not None
    network.content_encoder.layers[0].conv.weight *= 1e6  # It overflows, where fp32 only normalises it.
    assert halved_if_exact(network, example, CPU) is None


@pytest.mark.parametrize("fails", [False, True])
def test_threads_that_wait_together_share_batches_of_one_shape(fails, watched):
    small, sizes, arriving = (
        Translator.load("flowers-small"),
        [(32, 32)] * 7 + [(64, 32)],
        threading.Barrier(8),
    )
    photos = [Image.new("RGB", size, (30 * index, 90, 0)) for index, size in enumerate(sizes)]
    style = small.style(name="rose")

    def slowly(_, inputs, output):
        time.sleep(0.05)  # So that the other threads' rows pile up.
        if fails and inputs["pixels"].shape[2] == 32:
            raise ZstganError("No.")
        return output

    def translate(photo):
        arriving.wait()
        return gpu.translate(photo, style, size=32, batch_size=4)

    gpu, batches = watched(small, "cuda:0", slowly)
    with ThreadPoolExecutor(len(photos)) as pool:
        answers = [pool.submit(translate, photo) for photo in photos]
    assert 1 < max(batches["redraw"]) <= 4
    for photo, answer in zip(photos, answers, strict=True):
        if fails and photo.width == 32:
            assert str(answer.exception()) == "No."
        else:
            assert answer.result() == small.translate(photo, style, size=32)


def test_photos_of_usual_shapes_are_scanned_in_five_at_each_scale():
    shapes = set()

    def segment(images):
        shapes.add(images.shape[1:3])
        return np.zeros((len(images), 66, images.shape[1] // 8, images.shape[2] // 8), np.float32)

    for height in range(50, 201, 6):
        core.find_subjects(
            np.zeros((height, 100, 3), np.uint8), segment, size=256, parts=1, margin=1.2, threads=1
        )
    coarse = {(256, 256), (224, 288), (288, 224), (192, 352), (352, 192)}
    assert shapes == coarse | {(384, 384), (320, 448), (448, 320), (288, 512), (512, 288)}


def test_a_gpus_pipeline_gives_what_the_cpus_does_in_batches_across_photos(tmp_path, watched):
    native = Translator.load("flowers", "native")
    gpu, batches = watched(native, "cuda:0")
    sources = {path: Path(path.name).with_suffix(".png") for path in write_photos(tmp_path, 7)}
    specs = pipeline.one_target(native, {"name": native.classes[0]})
    for name, translator in {"cpu": native, "gpu": gpu}.items():
        assert not pipeline.translate_files(translator, sources, specs, tmp_path / name).failed
    assert len(batches["finder"]) < sum(batches["finder"]) and sum(batches["redraw"]) >= 7
    assert sum(batches["finder"]) >= 14
    for name in sources.values():
        expected, actual = (np.asarray(Image.open(tmp_path / side / name), int) for side in ("cpu", "gpu"))
        assert np.abs(actual - expected).max() <= 1


def test_a_driver_that_is_too_old_is_named(monkeypatch):
    monkeypatch.setattr("zstgan.driver.driver_version", lambda: (12, 2))
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    with pytest.raises(ZstganError, match=r"too old: it runs CUDA 12\.2, and torch is built for CUDA 13"):
        choose_device("cuda")
