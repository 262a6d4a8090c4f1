"""`--at` and `--part`, with a built-in model."""

import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageSequence
from sklearn.datasets import load_sample_image

from zstgan import Translator
from zstgan.runtime.pipeline.measures import measure
from zstgan.runtime.scene import Photo
from zstgan.runtime.settings import Settings


@pytest.fixture
def pair(tmp_path):
    flower = load_sample_image("flower.jpg")[40:400, 130:490]
    Image.fromarray(np.hstack([flower, flower[:, ::-1]])).save(tmp_path / "pair.png")
    return np.asarray(Image.open(tmp_path / "pair.png"))


def test_at_redraws_one_subject_and_is_part_of_the_stamp(cli, pair):
    assert cli("translate", "pair.png", "--text", "blue", "--at", "540,180").returncode == 0
    changed = (np.asarray(Image.open("translated/pair.png")) != pair).any(axis=2)
    assert changed[:, 360:].mean() > 0.3 and not changed[:, :330].any()
    assert "--overwrite" in cli("translate", "pair.png", "--text", "blue", "--at", "180,180").stderr


def test_part_changes_no_other_pixel(pair):
    translator, photo = Translator.load("flowers"), Image.fromarray(pair[:, :360])
    style = translator.style(text="blue")
    whole, centre = (
        (np.asarray(translator.translate(photo, style, keep=0.8, part=part)[0]) != pair[:, :360]).any(axis=2)
        for part in ((), "center")
    )
    assert 0 < centre.sum() < 0.3 * whole.sum()
    assert np.hypot(*(np.argwhere(centre).mean(axis=0) - np.argwhere(whole).mean(axis=0))) < 30


def test_at_and_part_hold_in_every_frame_of_a_clip(cli, pair):
    first, *rest = frames = [Image.fromarray(pair[:, shift : shift + 700]) for shift in (0, 4, 8)]
    first.save("clip.png", save_all=True, append_images=rest, duration=40)
    assert (
        cli("translate", "clip.png", "--text", "blue", "--at", "540,180", "--part", "center").returncode == 0
    )
    area = (np.asarray(Translator.load("flowers").find(first)[0].mask) > 0).sum()
    results = ImageSequence.all_frames(Image.open("translated/clip.png"))
    for shift, frame, result in zip((0, 4, 8), frames, results, strict=True):
        changed = np.argwhere((np.asarray(result.convert("RGB")) != np.asarray(frame)).any(axis=2))
        assert 0 < len(changed) < 0.3 * area and changed[:, 1].min() > 360
        assert np.hypot(*(changed.mean(axis=0) - (180, 540 - shift))) < 30


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["--at", "3"], 2, "X,Y"),
        (["--at", "nan,3"], 2, "X,Y"),
        (["--at", "9000,3"], 1, "no subject at 9000,3"),
        (["--part", "wheel"], 1, "no part 'wheel'"),
        (["--part", "center", "--model", "flowers-small"], 1, "Leave out --part"),
    ],
)
def test_mistakes_are_named(cli, pair, options, status, cause):
    done = cli("translate", "pair.png", "--class", "sunflower", *options)
    assert done.returncode == status and cause in done.stderr


def test_targets_measures_the_subject_under_the_point(cli, pair):
    Path("targets.txt").write_text("blue")
    for x, is_right in ((540, True), (180, False)):
        done = cli("translate", "pair.png", "--targets", "targets.txt", "--at", f"{x},180", "--overwrite")
        [row] = csv.DictReader(Path("translated/translations.csv").read_text().splitlines())
        assert done.returncode == 0 and (int(row["x"]) > 330) == is_right


def test_a_result_with_no_subject_under_the_point_scores_0_and_does_not_fail(pair):
    translator, result = Translator.load("flowers"), Photo.read(Image.fromarray(pair))
    style = translator.style(text="blue")
    assert measure(translator, result, style, Settings(points=((2, 2),)), 1) == (None, 0, 0)
