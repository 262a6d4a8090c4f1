"""What `--targets` gives those who make training data."""

import csv
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Translator

FLOWER = Image.fromarray(load_sample_image("flower.jpg")).reduce(2)
TABLE = Path("translated/translations.csv")
BOX = ("x", "y", "width", "height")


@pytest.fixture(scope="module")
def flowers():
    return Translator.load("flowers", device="cpu")


@pytest.fixture
def make(cli):
    FLOWER.save("photo.png")

    def run(targets, *words):
        Path("targets.txt").write_text(targets)
        return cli("translate", "photo.png", "--targets", "targets.txt", *words)

    return run


def rows():
    with TABLE.open(newline="") as file:
        return list(csv.DictReader(file))


def test_a_row_has_the_box_and_confidence_of_its_result(make, flowers):
    assert make("sunflower").returncode == 0
    [row], found = rows(), flowers.find("translated/sunflower/photo.png")[0]
    assert tuple(int(row[column]) for column in BOX) == found.box
    assert float(row["confidence"]) == pytest.approx(found.confidence, abs=1e-3)


def test_a_result_that_is_nearer_to_its_target_scores_higher(make):
    scores = []
    for strength in (0.3, 0.6, 1):
        make("morning glory", "--strength", strength, "--overwrite")
        scores.append(float(rows()[0]["score"]))
    assert scores[0] < scores[1] < scores[2] <= 1


def test_keep_is_0_unless_the_target_or_the_user_says(make, flowers):
    def is_drawn_at(keep, folder, **target):
        [expected] = flowers.translate(FLOWER, flowers.style(**target), keep=keep)
        return np.array_equal(Image.open(f"translated/{folder}/photo.png"), expected)

    make("sunflower\nblue")
    assert is_drawn_at(0, "sunflower", name="sunflower") and is_drawn_at(1, "blue", text="blue")
    make("sunflower", "--keep", 0.5, "--overwrite")
    assert is_drawn_at(0.5, "sunflower", name="sunflower")


def test_samples_plainly_differ(make, flowers):
    """Twelve levels is the least change that the evaluation takes for noticeable."""
    make("sunflower\nrose\nwhite petals with spots", "--samples", 4)
    inside = np.asarray(flowers.find(FLOWER)[0].mask) > 128
    for folder in ("sunflower", "rose", "white petals with spots"):
        samples = [
            np.asarray(Image.open(path), float)[inside] for path in Path("translated", folder).iterdir()
        ]
        assert len(samples) == 4
        assert min(np.abs(one - other).max(axis=1).mean() for one, other in combinations(samples, 2)) > 12


def test_a_sample_stays_nearest_to_its_own_class(flowers):
    classes = np.stack([flowers.style(name=name).vector for name in flowers.classes])
    for seed, name in enumerate(flowers.classes):
        sample = flowers.styles.varied(flowers.style(name=name), seed).vector
        assert np.linalg.norm(classes - sample, axis=1).argmin() == seed


def test_nothing_is_labelled_when_almost_no_pixel_changed(make):
    make("sunflower")
    speck = Image.new("L", FLOWER.size)
    speck.paste(255, (150, 100, 158, 108))
    speck.save("speck.png")
    for words in (("--mask", "speck.png"), ("--strength", 0)):
        ending = make("sunflower", *words, "--overwrite")
        assert ending.returncode == 1
        assert "Not labelled as 'sunflower': almost no pixel of photo.png changed" in ending.stderr
        assert not list(Path("translated").rglob("*.png")) and not rows()


def test_a_rerun_measures_the_results_of_a_lost_or_older_table(make):
    make("sunflower\nrose")
    whole = rows()
    older = [list(whole[0])[:5], list(whole[0].values())[:5]]
    TABLE.write_text("".join(",".join(cells) + "\n" for cells in older))
    assert "2 there already" in make("sunflower\nrose").stdout
    assert rows() == whole


def test_a_model_with_no_segmenter_gives_only_a_score(make):
    make("sunflower", "--model", "flowers-small")
    [row] = rows()
    assert [row[column] for column in (*BOX, "confidence")] == [""] * 5
    assert 0 < float(row["score"]) <= 1
