"""A small drawn data set whose colours, shapes and captions are known."""

import csv
import math
import random
from itertools import product
from pathlib import Path

from PIL import Image, ImageDraw

from zstgan.io.files import cache_folder
from zstgan.io.locks import locked_folder

COLOURS = {
    "red": (220, 40, 40),
    "yellow": (240, 220, 50),
    "blue": (50, 80, 230),
    "white": (240, 240, 240),
    "purple": (160, 50, 200),
}
SHAPES = {"disc": (24, 1.0), "square": (2, 1.0), "star": (5, 0.55)}
"""Each is a polygon: its points, and the radius between two points."""
UNSEEN = ("blue disc", "red star", "yellow square")
"""Every one of these colours and shapes is seen, but never in these pairs."""

_CAPTIONS = ("a {colour} {shape}", "this {shape} is {colour}", "a {shape} painted {colour} on a dark ground")


def drawn_set() -> Path:
    """The drawn set in the cache, written on first use."""
    root = cache_folder() / "drawn"
    with locked_folder(root):
        if not (root / "unseen.txt").exists():
            write_drawn_set(root)
    return root


def write_drawn_set(root: Path, *, per_class: int = 24, size: int = 128) -> None:
    root.mkdir(parents=True, exist_ok=True)
    with (root / "attributes.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["class", *COLOURS, *SHAPES])
        for colour, shape in product(COLOURS, SHAPES):
            folder = root / f"{colour} {shape}"
            folder.mkdir(exist_ok=True)
            table.writerow([folder.name, *(int(name in (colour, shape)) for name in (*COLOURS, *SHAPES))])
            captions = "\n".join(_CAPTIONS).format(colour=colour, shape=shape)
            for index in range(per_class):
                draw(colour, shape, size, random.Random(f"{folder.name} {index}")).save(
                    folder / f"{index:03d}.png"
                )
                (folder / f"{index:03d}.txt").write_text(captions)
    (root / "unseen.txt").write_text("\n".join(UNSEEN))  # Last, so that it marks a complete set.


def draw(colour: str, shape: str, size: int, rng: random.Random) -> Image.Image:
    side = 2 * size  # Drawn large and reduced, for smooth edges.
    ground = (rng.randint(10, 60), rng.randint(40, 100), rng.randint(10, 60))
    image = Image.new("RGB", (side, side), ground)
    x, y = (side * rng.uniform(0.42, 0.58) for _ in range(2))
    radius, turn = side * rng.uniform(0.3, 0.4), rng.uniform(0, math.tau)
    points, waist = SHAPES[shape]
    corners = []
    for corner in range(2 * points):
        angle, reach = turn + math.pi * corner / points, radius * (waist if corner % 2 else 1)
        corners.append((x + reach * math.cos(angle), y + reach * math.sin(angle)))
    ImageDraw.Draw(image).polygon(corners, tuple(level + rng.randint(-12, 12) for level in COLOURS[colour]))
    return image.reduce(2)
