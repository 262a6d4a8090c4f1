import re
from importlib.resources import files

import numpy as np
import pytest

from zstgan import Translator
from zstgan.data.layouts import read_catalogue
from zstgan.evaluation import evaluate
from zstgan.evaluation.figures import LEFT_OUT
from zstgan.evaluation.pairs import make_trial
from zstgan.evaluation.uncropped import score_others
from zstgan.io.images import read_image
from zstgan.reporting import SILENT

FLOWER, NO_FLOWER = (
    read_image(str(files("sklearn.datasets.images") / name)) for name in ("flower.jpg", "china.jpg")
)
FLOWER_BOX = (165, 80, 285, 290)


def write_boxed_set(root, classes):
    """In CUB's layout. Every image shows a flower, but for each fourth one of the second class."""
    names = [f"{label}/{index}.jpg" for label in (1, 2) for index in range(20)]
    for index, name in enumerate(names):
        (root / "images" / name).parent.mkdir(parents=True, exist_ok=True)
        photo = NO_FLOWER if is_flowerless(name) else FLOWER
        photo.crop((0, 0, photo.width - index, photo.height)).save(root / "images" / name)
    for file, lines in {
        "classes.txt": classes,
        "images.txt": names,
        "image_class_labels.txt": [name[0] for name in names],
        "bounding_boxes.txt": [" ".join(map(str, FLOWER_BOX))] * len(names),
    }.items():
        (root / file).write_text("".join(f"{number} {line}\n" for number, line in enumerate(lines, 1)))


def is_flowerless(name):
    return name in {f"2/{index}.jpg" for index in range(0, 20, 4)}


def test_a_frame_is_the_whole_photo_and_its_crop_is_what_training_reads(tmp_path):
    write_boxed_set(tmp_path, ["first", "second"])
    item = read_catalogue(tmp_path).items[0]
    frame = item.frame()
    assert (frame.image.size, frame.box) == (FLOWER.size, FLOWER_BOX)
    assert frame.cropped().size == (362, 362)
    assert np.array_equal(frame.cropped(), item.images.read(item.name, 128))


def test_uncropped_photos_keep_their_scene_and_those_with_no_subject_are_left_out(tmp_path):
    translator = Translator.load("flowers")
    classes = translator.classes[:2]
    write_boxed_set(tmp_path, classes)
    metrics = evaluate(translator, tmp_path, pairs=26, only="uncropped", keeps=[0]).metrics
    assert metrics.translation == metrics.classification == LEFT_OUT

    pairs = make_trial(read_catalogue(tmp_path), classes, 26, seed=0).pairs
    given = {x.name for _, x in pairs} | {a.name for a, b in pairs if not is_flowerless(b.name)}
    scores = metrics.uncropped.rows["by example, keep 0"]
    assert scores.found.value == pytest.approx(np.mean([not is_flowerless(x) for x in given]), abs=1e-4)
    assert scores.found.value < 1
    assert scores.changed_outside.value < 0.1
    redrawn = [pair for pair in pairs if not any(is_flowerless(x.name) for x in pair)]
    assert len(scores.realism.draws.values) == len(redrawn)


def test_other_photos_are_counted_and_the_redrawn_ones_named(tmp_path):
    FLOWER.save(tmp_path / "flower.jpg")
    for index in range(9):
        NO_FLOWER.reduce(2).save(tmp_path / f"{index}.jpg")
    (tmp_path / "broken.jpg").write_text("no image")
    others = score_others(Translator.load("flowers"), tmp_path, sorted(tmp_path.iterdir()), SILENT)
    assert (others.photos, others.redrawn.value, others.redrawn_photos) == (10, 0.1, ("flower.jpg",))


def test_each_keep_has_a_row_and_styles_are_classified(drawn, tiny_model):
    result = evaluate(
        Translator.load(tiny_model("edge")),
        drawn,
        pairs=24,
        only="cropped,classification",
        by="example",
        keeps=[0, 1],
    )
    rows = result.metrics.translation.rows
    assert list(rows) == ["by example, keep 0", "by example, keep 1"]
    assert rows["by example, keep 0"].realism != rows["by example, keep 1"].realism
    assert rows["by example, keep 0"].fid == result.metrics.uncropped == LEFT_OUT
    assert result.metrics.classification.rows["ZstGAN"].zsl.value > 0.5
    page = result.page()
    assert "FID" not in re.sub(r'src="[^"]*"', "", page)
    for part in ("Worst classes by example, keep 1", "Interpolations", "From images"):
        assert part in page
