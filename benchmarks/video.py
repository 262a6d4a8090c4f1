"""Measures flicker on a panned photo, with and without tracking, and frames a second at 720p."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from zstgan import Style, Translator
from zstgan.io.images import Pixels, read_image
from zstgan.io.video.frames import Converter, Layout
from zstgan.io.video.reading import Frame, Timing, open_clip
from zstgan.io.video.writing import write_clip
from zstgan.native import usable_cores
from zstgan.runtime import pipeline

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


def report_flicker(translator: Translator, style: Style, frames: list[Pixels]) -> None:
    ways = {
        "Frame by frame": lambda frame: np.asarray(translator.translate(Image.fromarray(frame), style)[0]),
        "Tracked": translator.stream(style).translate,
    }
    for name, redraw in ways.items():
        differences = flicker(frames, redraw)
        print(f"{name}: {np.mean(differences):.1f} levels, and {max(differences):.1f} in the worst pair")


def report_speed(translator: Translator, style: Style, clip: Path, count: int) -> None:
    specs, began = [pipeline.OutputSpec(styles=(style,))], time.perf_counter()
    outcome = pipeline.translate_files(translator, {clip: Path("result.mp4")}, specs, clip.parent)
    if outcome.failed:
        raise SystemExit(outcome.failed[clip])
    rate = count / (time.perf_counter() - began)
    print(f"From file to file: {rate:.1f} frames a second on {usable_cores()} cores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="flowers")
    parser.add_argument("--photo", type=Path, help="by default scikit-learn's flower")
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument("--size", type=int, nargs=2, default=SIZE, metavar=("WIDTH", "HEIGHT"))
    parser.add_argument("--only", choices=["flicker", "speed"])
    options = parser.parse_args()

    translator, size = Translator.load(options.model), tuple(options.size)
    style = translator.style(name=translator.classes[0])
    photo = read_image(options.photo or Image.fromarray(load_sample_image("flower.jpg")))
    print(f"{options.model} on {translator.backend.name}: {options.frames} frames of {size[0]} x {size[1]}")
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder, "panned.mp4")
        write(panned(photo, size, options.frames), size, clip)
        translator.translate(photo, style)  # Loads the networks.
        if options.only != "speed":
            report_flicker(translator, style, read(clip))  # With the noise of a real encode.
        if options.only != "flicker":
            report_speed(translator, style, clip, options.frames)


if __name__ == "__main__":
    main()
