"""Times photos and clips through `Translator`: python benchmarks/pipeline.py --against CHECKOUT

CHECKOUT is another version of zstgan, with its core built. Each version runs in a process of its own, and the
two take turns at the same work. The images are made from scikit-learn's flower.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
from PIL import Image

CLIP_SIZE = 1280, 720
PAN = 3, 1  # pixels in each frame
SWAY_DEGREES = 1.5  # in each frame


def garden(size, columns, rows, angle=0):
    """A grid of dahlias on the photo's own background, each turned by `angle`."""
    from sklearn.datasets import load_sample_image

    photo = Image.fromarray(load_sample_image("flower.jpg"))
    scene = photo.crop((0, 0, 160, 107)).resize(size)
    side = round(min(size[0] / columns, size[1] / rows) * (0.8 if columns == 1 else 0.9))
    bloom = photo.crop((142, 62, 478, 398)).resize((side, side)).rotate(angle, Image.Resampling.BICUBIC)
    radii = np.hypot(*np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j])
    disc = Image.fromarray(np.uint8(255 * ((1 - radii) * 15).clip(0, 1)))
    for column, row in np.ndindex(columns, rows):
        centre = np.array([(column + 0.5) / columns, (row + 0.5) / rows]) * size
        scene.paste(bloom, tuple(np.int64(centre - side / 2)), disc)
    return scene


def write_clip(path, grid, count, sways):
    """The camera pans to and fro, so that all subjects stay in view."""
    from zstgan.io.video import frames, reading, writing

    converter = frames.Converter(frames.Layout(*CLIP_SIZE))
    still, rng = garden(CLIP_SIZE, *grid), np.random.default_rng(0)
    grain = rng.integers(-2, 3, (CLIP_SIZE[1] + count, CLIP_SIZE[0], 1), np.int16)
    with writing.write_clip(path, converter.layout, reading.Timing(Fraction(1, 30), Fraction(30))) as writer:
        for index in range(count):
            scene = garden(CLIP_SIZE, *grid, SWAY_DEGREES * index) if sways else still
            steps = abs(index % 16 - 8) - 4
            pixels = np.roll(scene, (PAN[1] * steps, PAN[0] * steps), (0, 1)) + grain[index:][: CLIP_SIZE[1]]
            writer.add_frame(reading.Frame(converter.from_pixels(np.uint8(pixels.clip(0, 255))), index, 1))


def serve(folder):
    """Answers each line of [kind, file, repeats] with the seconds that it took: elapsed, and on the cores."""
    from zstgan import Translator
    from zstgan.runtime import pipeline

    translator = Translator.load("flowers", device="cpu")
    style = translator.style(name="sunflower")

    def photo(file):
        image = Image.open(file).convert("RGB")
        return lambda: translator.translate(image, style)

    def clip(file):
        def run():
            with tempfile.TemporaryDirectory() as out:
                specs = [pipeline.OutputSpec(styles=(style,))]
                assert not pipeline.translate_files(
                    translator, {file: Path("a.mp4")}, specs, Path(out)
                ).failed

        return run

    def slider(file, strength):
        """What the page does when it moves: the subjects are found already."""
        from zstgan.native import usable_cores
        from zstgan.runtime.scene import Photo
        from zstgan.runtime.settings import Settings

        settings, threads = Settings(strength=strength), usable_cores()
        scene = translator.scene(Photo.read(file), settings, threads)
        return lambda: [
            scene.image(redrawn, threads)
            for _, redrawn in translator.redraw([(scene, style)], settings, threads)
        ]

    kinds = {
        "photo": photo,
        "clip": clip,
        "full": lambda file: slider(file, 1),
        "half": lambda file: slider(file, 0.5),
    }
    photo(folder / "one.png")()
    for kind, name, repeats in map(json.loads, sys.stdin):
        run, spans = kinds[kind](folder / name), []
        for _ in range(repeats):
            began = np.array([time.perf_counter(), time.process_time()])
            run()
            spans.append([time.perf_counter(), time.process_time()] - began)
        print(json.dumps(np.median(spans, axis=0).tolist()), flush=True)


def start(checkout, folder):
    command, pipe = [sys.executable, __file__, "--serve", folder], subprocess.PIPE
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(checkout), *filter(None, [os.getenv("PYTHONPATH")])])
    }
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)

    def ask(*request):
        print(json.dumps(request), file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    return ask


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument("--rounds", type=int, default=3, help="of the photos")
    parser.add_argument("--clips", type=Path, nargs="*", default=[], help="your own, to time as well")
    parser.add_argument("--cpu-time", action="store_true", help="for one core of a busy machine")
    parser.add_argument("--serve", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    from zstgan import Translator

    with tempfile.TemporaryDirectory() as scratch:
        folder, translator = Path(scratch), Translator.load("flowers", device="cpu")
        scenes = {"one": garden((640, 427), 1, 1), "nine": garden((640, 640), 3, 3)}
        for name, image in scenes.items():
            image.save(folder / f"{name}.png")
        counts = [len(translator.find(image)) for image in (*scenes.values(), garden(CLIP_SIZE, 5, 4))]
        print(f"Subjects found of 1, 9 and 20: {counts}. Cores {len(os.sched_getaffinity(0))}.\n")
        versions = [start(path, folder) for path in (Path(__file__).parents[1], options.against) if path]

        def row(title, request, rounds=1, each=1, compares=True):
            asked = versions if compares else versions[:1]
            turns = [[ask(*request)[options.cpu_time] for ask in asked] for _ in range(rounds)]
            own, *other = (1e3 * statistics.median(times) / each for times in zip(*turns, strict=True))
            cells = [f"{ms:.1f} ({ms / own:.2f}x)" for ms in other] or ["-"]
            print(f"| {title} | {own:.1f} | {cells[0]} |", flush=True)
            return own

        print("| Work | ms | The other version |\n|---|---|---|")
        row("A 640 px photo, one subject", ("photo", "one.png", 9), options.rounds)
        ratios = {}
        for motion, sways in {"panned": False, "turning": True}.items():
            times = []
            for title, grid in {"one subject": (1, 1), "twenty subjects": (5, 4)}.items():
                write_clip(folder / "clip.mp4", grid, options.frames, sways)
                request = "clip", "clip.mp4", 1
                times.append(
                    row(f"A 720p frame, {title}, {motion}", request, 1, options.frames, grid == (1, 1))
                )
            ratios[f"Twenty subjects over one, {motion}"] = times[1] / times[0]
        full, half = (
            row(f"A slider on nine subjects, strength {strength}", (kind, "nine.png", 5), compares=False)
            for kind, strength in {"full": 1, "half": 0.5}.items()
        )
        ratios["Strength 0.5 over 1"] = half / full
        for clip in options.clips:
            row(f"All of {clip.name}", ("clip", str(clip.absolute()), 1))
        print("\n| Cost | Ratio |\n|---|---|")
        print(*(f"| {name} | {ratio:.2f} |" for name, ratio in ratios.items()), sep="\n")


if __name__ == "__main__":
    main()
