import numpy as np
import pytest
import torch
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator, ZstganError
from zstgan.runtime.backends.micro_batching import MicroBatcher
from zstgan.runtime.backends.torch import TorchBackend
from zstgan.training import train


def pictures(count, height, width):
    return np.random.default_rng(count).integers(256, size=(count, height, width, 3), dtype=np.uint8)


def assert_alike(actual, expected):
    """A GPU's convolutions are TF32."""
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(int) - expected).max() <= 3


@pytest.fixture
def backends(gpu, drawn, tiny, tmp_path):
    model = train(drawn, tmp_path, recipe=tiny["small"], descriptions="none")
    styles = np.stack(list(model.class_styles.values())[:2])
    return TorchBackend(model, "auto"), TorchBackend(model, "cpu"), styles


def test_the_gpu_paints_what_the_cpu_does(backends):
    on_gpu, on_cpu, styles = backends
    assert on_gpu.device == "cuda"
    # Enough parts of one shape to be replayed, and a short one; then another shape, and the first again.
    for shape in [(170, 128, 128), (3, 40, 72), (32, 128, 128)]:
        assert_alike(on_gpu.redraw(pictures(*shape), styles), on_cpu.redraw(pictures(*shape), styles))


def test_the_gpu_finds_and_redraws_subjects_as_the_cpu_does(gpu):
    on_gpu, on_cpu = (Translator.load("flowers", "torch", device) for device in ("cuda", "cpu"))
    flower = np.asarray(Image.fromarray(load_sample_image("flower.jpg")).resize((256, 256)))
    squares = on_cpu.finder.look(np.stack([np.roll(flower, shift, axis=1) for shift in range(42)]))
    assert np.abs(on_gpu.finder.look(squares.pictures).masks - squares.masks).mean() < 0.005
    styles = np.stack(list(on_cpu.model.class_styles.values())[:1])
    for keep in (0.2, 0.9):  # Enough parts to be replayed, and a replay must take the new value.
        assert_alike(*(each.backend.redraw_subjects(squares, styles, keep) for each in (on_gpu, on_cpu)))


def test_a_batch_that_exhausts_the_gpu_still_comes_through(backends, monkeypatch):
    on_gpu, _, styles = backends
    monkeypatch.setenv("ZSTGAN_CUDA_GRAPHS", "OFF")

    def greedy(inputs):
        """Each picture asks for a twentieth of the GPU."""
        torch.empty(len(inputs[0]) * torch.cuda.mem_get_info()[1] // 20, dtype=torch.uint8, device="cuda")
        return on_gpu.paint(inputs)

    pixels = pictures(32, 128, 128)
    assert_alike(
        MicroBatcher(greedy, torch.device("cuda")).redraw(pixels, styles), on_gpu.redraw(pixels, styles)
    )
    torch.cuda.empty_cache()


class Cramped(MicroBatcher):
    """Has no GPU behind it, and room for so many pictures."""

    def __init__(self, room):
        super().__init__(None, torch.device("cuda"))
        self.room, self.parts = room, []

    def _run(self, pixels, styles, part):
        self.parts.append(part)
        if part > self.room:
            raise torch.OutOfMemoryError
        return pixels


def test_parts_shrink_until_they_fit_and_stay_small():
    batcher = Cramped(room=3)
    for _ in range(2):
        batcher.redraw(pictures(20, 8, 8), None)
    assert batcher.parts == [20, 10, 5, 2, 2]


def test_a_picture_that_cannot_fit_is_refused():
    with pytest.raises(ZstganError, match=r"one picture of 16 x 8\. Use a smaller `size`"):
        Cramped(room=0).redraw(pictures(3, 8, 16), None)
