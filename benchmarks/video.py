"""Measures flicker on a panned photo, with and without tracking."""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.io.images import Pixels, read_image
from zstgan.io.video.frames import Converter, Layout
from zstgan.io.video.reading import Frame, Timing, open_clip
from zstgan.io.video.writing import write_clip

SIZE = 1280, 720
STEP = 3, 1


def panned(photo: Image.Image, size: tuple[int, int], count: int) -> Iterator[Pixels]:
    (width, height), (across, down) = size, STEP
    scene = np.asarray(ImageOps.fit(photo, (width + across * count, height + down * count)))
    for index in range(count):
        yield np.ascontiguousarray(scene[down * index :, across * index :][:height, :width])


def write(frames: Iterator[Pixels], size: tuple[int, int], path: Path) -> None:
    converter = Converter(Layout(*size))
    with write_clip(path, converter.layout, Timing(Fraction(1, 30), Fraction(30))) as writer:
        for index, pixels in enumerate(frames):
            writer.add_frame(Frame(converter.from_pixels(pixels), index, 1))


def read(path: Path) -> list[Pixels]:
    with open_clip(path) as clip:
        return [clip.converter.pixels(frame.planes) for frame in clip]


def flicker(frames: list[Pixels], redraw: Callable[[Pixels], Pixels]) -> list[float]:
    """For each aligned pair of neighbours, the mean difference in levels where either was redrawn."""
    across, down = STEP
    results = [(result := redraw(frame), (result != frame).any(axis=2)) for frame in frames]
    differences = []
    for (first, first_mask), (second, second_mask) in pairwise(results):
        inside = first_mask[down:, across:] | second_mask[:-down, :-across]
        apart = np.abs(first[down:, across:].astype(np.int16) - second[:-down, :-across])
        differences.append(float(apart[inside].mean()))
    return differences


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="flowers")
    parser.add_argument("--photo", type=Path, help="by default scikit-learn's flower")
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument("--size", type=int, nargs=2, default=SIZE, metavar=("WIDTH", "HEIGHT"))
    options = parser.parse_args()

    translator, size = Translator.load(options.model), tuple(options.size)
    style = translator.style(name=translator.classes[0])
    photo = read_image(options.photo or Image.fromarray(load_sample_image("flower.jpg")))
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "panned.mp4")
        write(panned(photo, size, options.frames), size, clip)
        frames = read(clip)  # With the noise of a real encode.
    alone = flicker(frames, lambda frame: np.asarray(translator.translate(Image.fromarray(frame), style)[0]))
    tracked = flicker(frames, translator.stream(style).translate)
    print("| Model | Frame by frame | Tracked | Tracked, the worst pair |\n|---|---|---|---|")
    print(f"| `{options.model}` | {np.mean(alone):.1f} | {np.mean(tracked):.1f} | {max(tracked):.1f} |")


if __name__ == "__main__":
    main()
