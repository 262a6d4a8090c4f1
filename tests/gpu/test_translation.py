import numpy as np
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.runtime.backends.micro_batching import MicroBatcher
from zstgan.runtime.backends.sample import sample_inputs
from zstgan.runtime.bench.photos import write_photos
from zstgan.runtime.pipeline import one_target, translate_files


def images(count, height, width):
    return np.random.default_rng(count).integers(256, size=(count, height, width, 3), dtype=np.uint8)


def assert_alike(actual, expected):
    """Within 45 dB, since a GPU's convolutions are fp16 or TF32."""
    assert actual.shape == expected.shape
    assert np.square(actual.astype(int) - expected).mean() <= 2


def on_both(model, device):
    return Translator.load(model, "torch", device.type), Translator.load(model, "native")


def test_the_gpu_paints_what_the_cpu_does(any_device):
    on_gpu, on_cpu = on_both("flowers-small", any_device)
    assert on_gpu.backend.precision == ("fp16" if any_device.type == "cuda" else "fp32")
    styles = np.stack(list(on_cpu.model.class_styles.values()))
    # Enough parts of one shape to be replayed, and a short one; then another shape, and the first again.
    for shape in [(170, 128, 128), (3, 40, 72), (64, 128, 128)]:
        inputs = {"pixels": images(*shape), "style": styles[np.arange(shape[0]) % 2]}
        assert_alike(*(each.backend.run("redraw", inputs) for each in (on_gpu, on_cpu)))


def test_the_gpu_finds_and_redraws_subjects_as_the_cpu_does(any_device):
    on_gpu, on_cpu = on_both("flowers", any_device)
    flower = np.asarray(Image.fromarray(load_sample_image("flower.jpg")).resize((256, 256)))
    pixels = np.stack([np.roll(flower, shift, axis=1) for shift in range(70)])
    actual, expected = (each.backend.run("finder", {"pixels": pixels}) for each in (on_gpu, on_cpu))
    assert np.abs(actual - expected).mean() < 0.005
    crops = [on_cpu.core.of_crop(image).inputs(0) for image in pixels]
    inputs = sample_inputs(on_cpu.model, 70) | {
        port: np.concatenate([x[port] for x in crops]) for port in crops[0]
    }
    for keep in (0.2, 0.9):  # Enough parts to be replayed, and a replay must take the new value.
        inputs["keep"][:] = keep
        assert_alike(*(each.backend.run("redraw", inputs) for each in (on_gpu, on_cpu)))


def test_a_folder_comes_out_as_on_the_cpu(any_device, tmp_path):
    sources = {path: path.relative_to(tmp_path) for path in write_photos(tmp_path, 96)}
    for name, translator in zip(("gpu", "cpu"), on_both("flowers", any_device), strict=True):
        specs = one_target(translator, {"name": translator.classes[0]})
        assert not translate_files(translator, sources, specs, tmp_path / name).failed
    # A square that moves by a pixel changes a result more than any rounding, and wrong rows far more.
    for name in sources.values():
        actual, expected = (np.asarray(Image.open(tmp_path / side / name), int) for side in ("gpu", "cpu"))
        assert np.abs(actual - expected).mean() < 2


def test_a_batch_that_exhausts_the_gpu_still_comes_through(gpu, monkeypatch):
    monkeypatch.setenv("ZSTGAN_CUDA_GRAPHS", "OFF")

    def greedy(inputs):
        """Each image asks for a twentieth of the GPU."""
        torch.empty(len(inputs["pixels"]) * torch.cuda.mem_get_info()[1] // 20, dtype=torch.uint8, device=gpu)
        return 255 - inputs["pixels"]

    pixels = images(32, 128, 128)
    assert np.array_equal(MicroBatcher(greedy, gpu)({"pixels": pixels}), 255 - pixels)
    torch.cuda.empty_cache()
