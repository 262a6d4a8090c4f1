"""Which built-in model a command takes with no --model, and what `info --data` finds with it."""

import shutil
from pathlib import Path

import av
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from zstgan import Style
from zstgan.model.locate import open_model

FLOWER, TEMPLE = (Image.fromarray(load_sample_image(name)).reduce(2) for name in ("flower.jpg", "china.jpg"))


@pytest.fixture
def bird(shared):
    return min((shared / "data/cub200/CUB_200_2011/images").glob("*Cardinal/*.jpg"))


def model_of(ending):
    assert ending.returncode == 0, ending.stderr
    return Path(ending.stdout.split(",")[0]).name


@pytest.mark.parametrize(
    ("target", "model"),
    [
        (("--class", "cardinal"), "birds"),
        (("--class", "rose"), "flowers"),
        (("--text", "a crow"), "birds"),
        (("--text", "red head and black belly"), "birds"),
        (("--text", "red"), "flowers"),
    ],
)
def test_the_target_chooses(cli, target, model):
    assert model_of(cli("style", *target, "--out", "style.json")) == model
    assert Style.load("style.json").space == open_model(model).manifest.style_space


def test_the_photo_chooses(cli, bird):
    Path("in").mkdir()
    shutil.copy(bird, "in")
    Path("in/broken.jpg").write_text("no image")
    assert model_of(cli("translate", bird, "--text", "blue")) == "birds"
    assert model_of(cli("style", "--like", bird, "--out", "style.json")) == "birds"
    assert "builtin/birds," in cli("translate", "--batch", "in", "--text", "red", "--out", "batch").stdout


def test_the_first_frame_of_a_clip_chooses(cli, bird):
    with av.open("clip.mp4", "w") as container:
        video = container.add_stream("mpeg4", rate=10, width=320, height=240, bit_rate=2_000_000)
        container.mux(
            video.encode(av.VideoFrame.from_image(Image.open(bird).resize((320, 240)))) + video.encode()
        )
    assert model_of(cli("translate", "clip.mp4", "--text", "blue")) == "birds"


def test_a_photo_outweighs_a_word_but_not_a_class(cli):
    FLOWER.save("flower.png")
    assert model_of(cli("translate", "flower.png", "--text", "pink with a white throat")) == "flowers"
    ending = cli("translate", "flower.png", "--class", "cardinal", "--out", "other")
    assert ending.returncode == 1 and "birds finds no subject" in ending.stderr


def test_a_run_of_the_users_own_comes_first(cli):
    shutil.copytree(open_model("flowers-small").path, "runs/mine")
    assert model_of(cli("style", "--text", "a red head", "--out", "style.json")) == "mine"


def save_classes(**classes):
    for name, images in classes.items():
        Path("data", name).mkdir(parents=True)
        for index, image in enumerate(images):
            image.rotate(index + len(name)).save(f"data/{name}/{index}.png")


def test_info_names_the_images_and_classes_with_no_subject(cli):
    save_classes(dahlia=[FLOWER] * 3, aster=[FLOWER, FLOWER, TEMPLE], pagodas=[TEMPLE])
    lines = [line for line in cli("info", "--data", "data").stdout.splitlines() if "subject" in line]
    assert lines == [
        "No subject in aster/2.png",
        "No subject in pagodas/0.png",
        "No subject in any image of 'pagodas', so --steps 0 would leave that class out.",
        "The model flowers finds a subject in 5 of 7 images.",
    ]
    said = cli("info", "--data", "data", "--model", "birds").stdout
    assert "another kind" in said and "No subject in" not in said


def test_info_lists_the_parts(cli):
    assert "petals, stamen, center" in cli("info", "--model", "flowers").stdout
    assert "Parts" not in cli("info", "--model", "flowers-small").stdout
