"""Animated images through the command line."""

import sys

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageSequence

ROSE = ("--class", "rose")
MILLISECONDS = [40, 200, 70]


def write(name, background=(40, 160, 90, 255), **options):
    """An ellipse that moves to the right."""
    frames = [Image.new("RGBA", (96, 64), background) for _ in MILLISECONDS]
    for index, frame in enumerate(frames):
        ImageDraw.Draw(frame).ellipse((32 * index, 0, 32 * index + 31, 63), (220, 40, 40, 255))
    if name.endswith(".gif"):
        options["disposal"] = 2
    frames[0].save(name, save_all=True, append_images=frames[1:], duration=MILLISECONDS, **options)
    mask = Image.new("L", (96, 64))
    mask.paste(255, (0, 0, 96, 24))
    mask.save("mask.png")
    return name, "--mask", "mask.png"


def read(name):
    with Image.open(name) as image:
        frames = [(frame.convert("RGBA"), frame.info["duration"]) for frame in ImageSequence.Iterator(image)]
        return (
            np.array([frame for frame, _ in frames], int),
            [time for _, time in frames],
            image.info.get("loop"),
        )


@pytest.mark.parametrize("kind", ["gif", "webp", "png", "avif"])
def test_an_animation_keeps_its_frames_and_timing_with_no_extra(cli, monkeypatch, kind):
    monkeypatch.setitem(sys.modules, "av", None)
    words = ("translate", *write(f"a.{kind}", loop=3), *ROSE)
    ending = cli(*words)
    assert ending.returncode == 0 and "Not kept" not in ending.stdout
    (before, _, loop), (after, milliseconds, new_loop) = read(f"a.{kind}"), read(f"translated/a.{kind}")
    assert (milliseconds, new_loop) == (MILLISECONDS, loop)
    change = np.abs(after - before)
    assert change[:, 32:].mean() < 2 and change[:, :20].mean(axis=(1, 2, 3)).min() > 8
    assert "there already" in cli(*words).stdout


@pytest.mark.parametrize(("result", "loop"), [("b.gif", None), ("b.webp", 1), ("b.png", 1)])
def test_a_sticker_keeps_its_transparency_and_plays_once(cli, result, loop):
    assert cli("translate", *write("a.gif", (0, 0, 0, 0)), *ROSE, "--out", result).returncode == 0
    after, milliseconds, new_loop = read(result)
    assert (milliseconds, new_loop) == (MILLISECONDS, loop)
    assert np.array_equal(after[..., 3], read("a.gif")[0][..., 3])


def test_an_animation_past_the_limit_is_refused(cli, monkeypatch):
    monkeypatch.setattr("zstgan.native.core.MOST_PIXELS", 96 * 64 * 2)
    ending = cli("translate", *write("a.gif"), *ROSE)
    assert ending.returncode == 1 and "Save it as a video" in ending.stderr
