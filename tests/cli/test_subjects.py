import csv
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

FLOWER, TEMPLE = (Image.fromarray(load_sample_image(name)).reduce(2) for name in ("flower.jpg", "china.jpg"))
ROSE = ("--class", "rose")


@pytest.fixture
def add(cli):
    def save(image, *names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            image.save(name)

    return save


def names(folder):
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()}


def changed(result, photo):
    return (np.asarray(Image.open(result)) != np.asarray(photo)).any(axis=2)


def patch(left):
    mask = Image.new("L", TEMPLE.size)
    mask.paste(255, (left, 50, left + 80, 130))
    return mask


def test_a_photo_with_no_subject_is_named_and_the_rest_are_done(cli, add):
    add(FLOWER, "in/flower.png")
    add(TEMPLE, "in/temple.png")
    ending = cli("translate", "--batch", "in", *ROSE)
    assert (ending.returncode, names("translated")) == (1, {"flower.png"})
    [line] = ending.stderr.splitlines()
    assert "no subject in in/temple.png" in line and "another --model" in line
    ending = cli("translate", "--batch", "in", *ROSE, "--whole", "--out", "whole")
    [line] = [line for line in ending.stdout.splitlines() if "no subject" in line]
    assert ending.returncode == 0 and "in/temple.png, so it redraws" in line and "--mask" in line

    ending = cli("translate", "in/flower.png", "--model", "birds", "--out", "new/birds")
    assert ending.returncode == 1 and "birds finds no subject" in ending.stderr
    assert not Path("new").exists()


def test_examples_with_no_subject(cli, add):
    add(FLOWER, "a.png", "targets/mixed/2.png")
    add(TEMPLE, "targets/mixed/1.png")
    ending = cli("translate", "a.png", "--like", "targets/mixed/1.png")
    assert ending.returncode == 1 and "example targets/mixed/1.png" in ending.stderr
    assert cli("style", "--like", "targets/mixed/1.png", "--whole", "--out", "temple.json").returncode == 0
    ending = cli("translate", "a.png", "--targets", "targets", "--samples", 2, "--save-masks")
    assert ending.returncode == 0 and "no subject: targets/mixed/1.png" in ending.stdout
    assert names("translated/mixed") == {"a-1.png", "a-2.png", "a.mask.png"}
    with Path("translated/translations.csv").open() as table:
        assert [row["output"] for row in csv.DictReader(table)] == ["mixed/a-1.png", "mixed/a-2.png"]


def test_saved_masks_come_back_as_a_folder_and_are_never_taken_for_photos(cli, add):
    add(FLOWER, "in/a.png", "in/deep/b.png")
    add(FLOWER.transpose(Image.Transpose.FLIP_TOP_BOTTOM), "in/a.tif")
    held = ("--keep", 0.5)  # An outline that grows would leave its mask.
    assert cli("translate", "--batch", "in", *ROSE, *held).returncode == 0
    ending = cli("translate", "--batch", "in", *ROSE, *held, "--save-masks")
    assert "3 there already" in ending.stdout
    results, masks = {"a.png", "a.tif", "deep/b.png"}, {"a.png.mask.png", "a.tif.mask.png", "deep/b.mask.png"}
    assert names("translated") == results | masks

    assert cli("translate", "--batch", "in", *ROSE, "--mask", "translated", "--out", "again").returncode == 0
    for name in ("a.png", "a.tif"):
        white = np.asarray(Image.open(f"translated/{name}.mask.png"))
        for folder in ("translated", "again"):
            redrawn = changed(f"{folder}/{name}", Image.open(f"in/{name}"))
            assert redrawn[white == 255].mean() > 0.95 and not redrawn[white == 0].any()

    add(patch(0), "translated/deep/b.mask.png")  # As an editor saves it, with no stamp.
    cli("translate", "--batch", "translated", *ROSE, "--model", "flowers-small", "--out", "third")
    assert names("third") == results


def test_a_folder_of_ones_own_masks_may_lie_among_the_photos(cli, add):
    add(TEMPLE, "in/a.bmp", "in/bare.png")
    add(patch(20), "in/masks/a.png")
    ending = cli("translate", "--batch", "in", *ROSE, "--mask", "in/masks")
    assert ending.stderr.splitlines() == ["Error: There is no mask for in/bare.png in in/masks."]
    assert names("translated") == {"a.png"}
    assert not changed("translated/a.png", TEMPLE)[np.asarray(patch(20)) == 0].any()
    # A result is no mask, and a mask is an input.
    assert "no masks" in cli("translate", "in/a.bmp", *ROSE, "--mask", "translated", "--out", "b.png").stderr
    ending = cli("translate", "in/a.bmp", *ROSE, "--mask", "in/masks", "--out", "in/masks", "--overwrite")
    assert "would replace the input" in ending.stderr


@pytest.mark.parametrize(
    "change", [["--keep", 0.123], ["--whole"], ["--box", "70,30,170,170"], ["--mask", "mask.png"]], ids=str
)
def test_where_and_keep_decide_whether_a_result_is_up_to_date(change, cli, add):
    add(FLOWER, "a.png")
    add(patch(100), "mask.png")
    assert cli("translate", "a.png", *ROSE, *change).returncode == 0
    assert "1 there already" in cli("translate", "a.png", *ROSE, *change).stdout
    add(patch(120), "mask.png")
    assert "--overwrite" in cli("translate", "a.png", *ROSE, *(change if "--mask" in change else [])).stderr


def test_interpolation_passes_through_what_translate_gives(cli, add):
    add(FLOWER, "a.png")
    where = ["--box", "70,30,170,170", "--keep", 0.2]
    assert cli("interpolate", "a.png", *ROSE, "--like", "a.png", "--frames", 2, *where).returncode == 0
    cli("translate", "a.png", *ROSE, *where)
    first, last = np.hsplit(np.asarray(Image.open("interpolated/a.png")), 2)
    assert np.array_equal(first, Image.open("translated/a.png")) and not np.array_equal(first, last)
    cli("interpolate", "a.png", *ROSE, *ROSE, "--frames", 2, "--frame-size", 80, "--out", "small.gif")
    assert Image.open("small.gif").size == (80, 54)


def test_a_saved_style_picks_the_built_in_model_that_it_was_made_for(cli, add):
    add(FLOWER, "a.png")
    cli("style", *ROSE, "--model", "flowers-small", "--out", "saved/rose.json")
    for target in (["--style", "saved/rose.json"], ["--targets", "saved"]):
        ending = cli("translate", "a.png", *target)
        assert ending.returncode == 0 and "flowers-small, backend" in ending.stdout
    refusal = cli("translate", "a.png", "--style", "saved/rose.json", "--model", "flowers")
    assert refusal.returncode == 1 and "use --model flowers-small" in refusal.stderr


def test_info_says_what_a_model_redraws(cli):
    assert "subjects that it finds" in cli("info", "--model", "flowers").stdout
    assert "whole frames" in cli("info", "--model", "flowers-small").stdout


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        (["--box", "1,2,3"], 2, "X,Y,W,H"),
        (["--box", "a,b,c,d"], 2, "X,Y,W,H"),
        (["--box", "0,0,0,5"], 2, "X,Y,W,H"),
        (["--box", "0,0,5,5", "--whole"], 2, "only one"),
        (["--keep", 2], 2, "--keep"),
        (["--box", "900,0,5,5"], 1, "a.png: The box 900,0,5,5 lies outside"),
        (["--mask", "nowhere.png"], 1, "nowhere.png"),
        (["--size", 128], 1, "--model flowers-small"),
        (["--model", "flowers-small", "--box", "0,0,5,5"], 1, "Leave out --box"),
        (["--model", "flowers-small", "--mask", "a.png"], 1, "Leave out --mask"),
        (["--model", "flowers-small", "--keep", 0, "--save-masks"], 1, "Leave out --keep and --save-masks"),
    ],
)
def test_a_mistake_gets_its_cause_and_writes_nothing(words, status, cause, cli, add):
    add(FLOWER, "a.png")
    ending = cli("translate", "a.png", *ROSE, *words)
    assert (ending.returncode, cause in ending.stderr) == (status, True), ending.stderr
    assert not Path("translated").exists()
