import os
import shutil
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from zstgan import ZstganError
from zstgan.config import Recipe
from zstgan.data.cache import cached_file
from zstgan.data.crops import cached_crops
from zstgan.data.descriptions import describe_by_attributes
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select
from zstgan.data.split import partition

CLASSES = ("Blue Jay", "hen, red", "owl", "robin", "wren")
IMAGES = [f"{name}/{number}.bmp" for name in CLASSES for number in (1, 2)]
CAPTIONS = {f"{name}/captions.txt": f"a {name}" for name in CLASSES}
TABLE = {"attributes.csv": "class,size\n" + "".join(f'"{name}",{len(name)}\n' for name in CLASSES)}


def selected(root, unseen=("wren",), descriptions=None, seed=0):
    return select(read_catalogue(root), Recipe(), seed, unseen, descriptions)


def test_the_held_out_images_follow_the_seed(drawn):
    first, again, other = (
        partition(read_catalogue(drawn), held_out_share=0.25, seed=seed) for seed in (0, 0, 1)
    )
    assert first.split == again.split != other.split
    assert not set(first.training) & set(first.held_out)


def test_without_a_split_the_seed_chooses_and_says_so(make):
    root = make(*IMAGES)
    choices = [selected(root, None, seed=seed) for seed in (0, 0, 1)]
    [first], [again], [other] = (choice.partition.split.unseen for choice in choices)
    assert first == again != other
    assert f"Unseen classes (chosen with seed 1): {other}." in choices[2].summary()


@pytest.mark.parametrize(
    ("asked", "unseen"),
    [
        (["blue_jay, OWL"], ("Blue Jay", "owl")),
        (["hen, red", "owl"], ("hen, red", "owl")),
        (["list.txt"], ("Blue Jay", "hen, red")),
        ("owl", ("owl",)),
        (["None"], ()),
        (None, ("wren",)),
    ],
)
def test_unseen_classes_are_names_a_file_or_none(make, monkeypatch, asked, unseen):
    root = make(*IMAGES, files={"unseen.txt": "Wren", "list.txt": "\ufeffblue jay \r\n\r\nhen, red"})
    monkeypatch.chdir(root)
    assert selected(root, asked).partition.split.unseen == unseen


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (["robbin"], r"no class 'robbin' \(asked for as unseen\). The nearest are 'robin'"),
        (CLASSES[1:], "two seen classes"),
    ],
)
def test_impossible_unseen_classes_are_refused(make, asked, message):
    with pytest.raises(ZstganError, match=message):
        selected(make(*IMAGES), asked)


def test_an_inherited_class_is_never_unseen(make):
    catalogue = read_catalogue(make(*IMAGES))
    inherited = ["001.Blue_Jay", "Owl", "robin", "wren"]
    for seed in range(5):
        parts = partition(catalogue, held_out_share=0, seed=seed, inherited=inherited)
        assert parts.split.unseen == ("hen, red",)
    with pytest.raises(ZstganError, match="'Blue Jay' trained the model to fine-tune"):
        partition(catalogue, held_out_share=0, seed=0, unseen=["blue jay"], inherited=inherited)


def test_descriptions_are_chosen_among_those_there_are(make):
    root = make(*IMAGES)
    assert "text is unavailable" in selected(root).summary()
    make(files=CAPTIONS | TABLE)
    kinds = [selected(root, descriptions=wanted).kind for wanted in (None, "attributes", "none")]
    assert kinds == ["captions", "attributes", None]
    with pytest.raises(ZstganError, match=r"no embeddings\. Choose from: captions, attributes, none"):
        selected(root, descriptions="embeddings")


def test_a_class_without_a_description_is_named(make):
    root = make(*IMAGES, files=CAPTIONS | {"owl/captions.txt": ""})
    with pytest.raises(ZstganError, match="no captions for the training images of 'owl'"):
        selected(root)
    assert "no captions for 'owl', the stored style comes from images" in selected(root, ["owl"]).summary()
    assert selected(make(files=TABLE)).kind == "attributes"


def test_an_unreadable_image_is_named_and_skipped_until_it_is_fixed(make):
    root = make(*IMAGES, "owl/3.jpg")
    whole = (root / "owl/3.jpg").read_bytes()
    assert not selected(root).catalogue.skipped
    make(files={"owl/3.jpg": whole[:-200], "wren/3.jpg": "", "crow/1.jpg": "<html>"})
    selection = selected(root)
    assert [item.name for item in selection.catalogue.items] == IMAGES
    for name in ("owl/3.jpg", "wren/3.jpg", "crow/1.jpg"):
        assert f"Skipped {name}: it cannot be read" in selection.summary()
    assert "owl/3.jpg" not in selected(make(files={"owl/3.jpg": whole})).summary()


def test_every_mode_of_image_equals_its_rgb_twin(make):
    root = make(*IMAGES)
    grey = Image.fromarray(np.tile(np.arange(0, 256, 8, dtype=np.uint8), (32, 1)))
    twins = {f"{mode}.tif": grey.convert(mode) for mode in ("L", "P", "LA", "RGBA", "CMYK")}
    for name, image in (
        twins | {"16.png": Image.fromarray(np.asarray(grey).astype(np.uint16) * 257)}
    ).items():
        image.save(root / "owl" / name)
    items = [item for item in selected(root).partition.training if not item.name.endswith(".bmp")]
    assert np.array_equal(cached_crops(items, 32), [np.asarray(grey.convert("RGB"))] * 6)


def test_the_cache_notices_a_file_of_the_same_size_and_date(make):
    root = make(*IMAGES)
    path, items = root / IMAGES[0], read_catalogue(root).items
    before, status = np.array(cached_crops(items, 32)), path.stat()
    make(IMAGES[0])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    changed = (cached_crops(items, 32) != before).any(axis=(1, 2, 3))
    assert changed.tolist() == [True] + [False] * 9


def test_cached_files_go_after_a_month_without_use():
    used, unused = (cached_file("kind", name, lambda file: file.write(b"x")) for name in "ab")
    for path in (used, unused):
        os.utime(path, (0, 0))
    for name in "ac":
        cached_file("kind", name, lambda file: file.write(b"y"))
    assert (used.read_bytes(), unused.exists()) == (b"x", False)


@pytest.mark.parametrize(
    ("kind", "images", "files", "changed"),
    [
        ("captions", [], {}, set()),
        ("captions", ["wren/1.bmp"], {"wren/captions.txt": "unseen"}, set()),
        ("captions", ["owl/1.bmp"], {}, {"pictures"}),
        ("captions", [], {"owl/1.txt": "awake"}, {"descriptions"}),
        ("attributes", [], {"attributes.csv": TABLE["attributes.csv"].replace("3", "9")}, {"descriptions"}),
    ],
)
def test_identity_follows_what_training_sees_and_not_where_it_lies(make, kind, images, files, changed):
    root = make(*IMAGES, files=CAPTIONS | TABLE)
    moved = shutil.copytree(root, root.with_name("moved"), copy_function=shutil.copy)
    make(*images, files=files, root=moved)
    before, after = (selected(folder, descriptions=kind).identity() for folder in (root, moved))
    assert {key for key in before if before[key] != after[key]} == changed


def test_captions_and_vectors_are_not_held_in_memory(make):
    rows = "".join(f"{name},{'red ' * 250}\n" for name in IMAGES[4:] * 1000)
    wide = "class," + ",".join(f"a{n}" for n in range(500)) + "\nowl" + ",1" * 500
    root = make(*IMAGES, files={"captions.csv": "picture,caption\n" + rows, "attributes.csv": wide})
    tracemalloc.start()
    catalogue = read_catalogue(root)
    vectors = describe_by_attributes(catalogue.attributes, catalogue.by_class["owl"] * 1500).vectors
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(catalogue.items[-1].captions) == 1000
    assert peak < min(len(rows), vectors.nbytes) / 2
