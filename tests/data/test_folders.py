import csv
import io
import json
import os
import shutil

import numpy as np
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from zstgan import ZstganError
from zstgan.config import Recipe
from zstgan.data.layouts import read_catalogue
from zstgan.data.selection import select
from zstgan.data.split import partition

IMAGES = ("Blue Jay/1.jpg", "Blue Jay/2.png", "robin/1.jpg")
CAPTIONS = {"Blue Jay/1.jpg": ("blue, loud", "a crest"), "Blue Jay/2.png": (), "robin/1.jpg": ("red",)}


def captions(root):
    return {item.name: item.captions for item in read_catalogue(root).items}


def kind(root, wanted=None):
    return select(read_catalogue(root), Recipe(), 0, None, wanted).kind


def classes(root):
    return {name: len(items) for name, items in read_catalogue(root).by_class.items()}


def test_litter_is_passed_over_and_the_rest_is_named(make):
    litter = dict.fromkeys(["robin/._1.jpg", "robin/Thumbs.db", ".DS_Store", "__MACOSX/robin/1.jpg"], "x")
    strays = dict.fromkeys(["robin/clip.mov", "robin/9.txt", "attributes.xlsx"], "x")
    root = make(*IMAGES, ".ipynb_checkpoints/1.jpg", "robin/.ipynb_checkpoints/1.jpg", "cover.jpg")
    make(files=litter | strays)
    (root / "wren").mkdir()
    catalogue = read_catalogue(root)
    assert tuple(item.name for item in catalogue.items) == IMAGES
    assert {skipped.name for skipped in catalogue.skipped} == {*strays, "cover.jpg", "wren/"}


def test_a_run_inside_the_data_folder_is_no_class(make, paper_model):
    root = make(*IMAGES)
    shutil.copytree(paper_model, root / "runs/data")
    assert classes(root) == {"Blue Jay": 2, "robin": 1}


def test_a_name_that_is_not_text_is_skipped(make):
    root = make(*IMAGES, os.fsdecode(b"robin/caf\xe9.jpg"))
    assert read_catalogue(root).skipped == (("robin/caf\ufffd.jpg", "its name is not UTF-8"),)


def test_linked_classes_are_followed_but_not_in_circles(make, tmp_path):
    root = make(*IMAGES)
    (root / "wren").symlink_to(make("1.JPG", "old/2.jpg", root=tmp_path / "elsewhere"))
    (root / "robin/again").symlink_to(root)
    assert classes(root) == {"Blue Jay": 2, "robin": 1, "wren": 2}


def test_classes_may_lie_under_one_folder(make):
    assert classes(make(*(f"images/{name}" for name in IMAGES))) == {"Blue Jay": 2, "robin": 1}


def test_train_and_test_folders_are_a_split_and_not_two_classes(make):
    root = make("train/a/1.jpg", "train/b/1.jpg", "Val/a/1.jpg", "test/c/1.jpg")
    split = partition(read_catalogue(root), held_out_share=0.1, seed=0).split
    assert (split.seen, split.unseen, split.held_out) == (("a", "b"), ("c",), ("Val/a/1.jpg",))


def test_a_folder_without_classes_is_refused(make):
    with pytest.raises(ZstganError, match=r"two classes.*\nSkipped 1.jpg: it lies in no class's folder"):
        read_catalogue(make(*IMAGES) / "Blue Jay")


@pytest.mark.parametrize(
    "files",
    [
        {"Blue Jay/1.TXT": "\ufeffblue, loud\r\n\r\na crest ", "robin/1.jpg.txt": "red\n0 0.5 0.5 0.1 0.1"},
        {
            "captions.csv": 'picture,caption\nBlue Jay/1.jpg,"blue, loud"\n'
            "Blue Jay/1.jpg,a crest\nrobin/1.jpg,red"
        },
        {
            "captions.csv": "file,text\nblue jay/1.JPG,blue, loud\n"
            "./Blue Jay/1,a crest\nC:\\my\\robin\\1.jpg,red"
        },
        {
            "Captions.CSV": "Birds;;\n\nCaption 2;Caption 1;Image;Class\n"
            "a crest;blue, loud;1.jpg;blue_jay\n;red;1;Robin"
        },
        {
            "metadata.jsonl": '{"file_name": "Blue Jay/1.jpg", "text": ["blue, loud", "a crest"]}\n\n'
            '{"file_name": "robin/1.jpg", "text": "red\\ud83d", "id": 7}\n{"file": "2.png", "text": null}'
        },
    ],
)
def test_each_way_of_writing_captions_gives_the_same(make, files):
    assert captions(make(*IMAGES, files=files)) == CAPTIONS


@pytest.mark.parametrize(
    "files",
    [
        {"Blue Jay/captions.txt": "blue\nloud", "robin/captions.txt": "brown"},
        {"captions.csv": "class,description\nblue jay,blue\nblue jay,loud\nrobin,brown"},
    ],
)
def test_class_captions_serve_the_images_that_have_none(make, files):
    found = captions(make(*IMAGES, files=files | {"robin/1.txt": "red"}))
    assert list(found.values()) == [("blue", "loud"), ("blue", "loud"), ("red",)]


def test_rows_that_match_nothing_are_named(make):
    root = make(*IMAGES, files={"captions.csv": "picture,caption\nrobin/1.jpg,red\nwren/1.jpg,small"})
    assert "row 3: 'wren/1.jpg'" in read_catalogue(root).skipped[0].reason


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "captions.csv",
            "picture,caption\n1.jpg,red",
            "row 2: '1.jpg' may be 'Blue Jay/1.jpg', 'robin/1.jpg'",
        ),
        ("captions.csv", "robin/1.jpg,red", "needs a header"),
        ("captions.csv", "picture,caption\nwren/1.jpg,red", "names no image"),
        ("captions.csv", 'picture,caption\nrobin/1.jpg,"red\n2.png,blue', "row 2: a quotation mark"),
        ("captions.csv", "caption,image\nred, small,robin/1.jpg", "row 2: 3 cells"),
        (
            "captions.jsonl",
            '{"class": "robin", "text": "red"}\n{"class": "robin",}',
            "line 2 is not one JSON",
        ),
        ("captions.jsonl", '["robin", "red"]', "line 1: each line must be one object"),
        ("robin/1.txt", "red".encode("utf-16"), "1.txt is not UTF-8"),
        ("attributes.csv", "class,a\nrobin,1\nRobin,2", "two rows for one class"),
    ],
)
def test_a_doubtful_file_is_refused_with_its_place_and_cause(make, name, content, message):
    with pytest.raises(ZstganError, match=message):
        kind(make(*IMAGES, files={name: content}))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("robin/1.txt", "the bird\u2019s red"),
        ("robin/captions.txt", "the bird\u2019s red"),
        ("metadata.csv", "file_name,text\nrobin/1.jpg,the bird\u2019s red"),
        ("attributes.csv", "class,rosé\nrobin,1\nblue jay,0"),
    ],
)
def test_a_description_in_another_encoding_stops_only_a_run_that_needs_it(make, name, content):
    root = make(*IMAGES, files={name: content.encode("cp1252")})
    assert kind(root, "none") is None
    assert f"{name} is not UTF-8" in str(read_catalogue(root).skipped[0])
    with pytest.raises(ZstganError, match=rf"{name} is not UTF-8.*\n.*descriptions to none"):
        kind(root)


@pytest.mark.parametrize(
    ("training", "testing"),
    [
        ("train{}", "test{}"),
        ("horses/train_{}", "horses/val_{}"),
        ("Training/{}", "Testing/{}"),
        ("train/train/{}", "test/test/{}"),
        ("seg_train/seg_train/{}", "seg_test/{}"),
        ("training_set/{}", "TestSet/{}"),
        ("train2017/images/{}", "val2017/images/{}"),
        ("Train Data/{}", "dev/{}"),
    ],
)
def test_split_folders_are_never_classes(make, training, testing):
    held_out = tuple(f"{testing.format(name)}/1.jpg" for name in "AB")
    root = make(*(f"{training.format(name)}/1.jpg" for name in "AB"), *held_out)
    split = partition(read_catalogue(root), held_out_share=0, seed=0).split
    assert (split.seen, split.unseen, split.held_out) == (("A", "B"), (), held_out)


def test_what_lies_beside_the_splits_is_named_and_splits_alone_are_no_classes(make, tmp_path):
    catalogue = read_catalogue(make("train/a/1.jpg", "train/b/1.jpg", "test/test/1.jpg", "pred/1.jpg"))
    assert list(catalogue.by_class) == ["a", "b"]
    assert [skipped.name for skipped in catalogue.skipped] == ["pred/1.jpg", "test/test/1.jpg"]
    with pytest.raises(ZstganError, match="two classes"):
        read_catalogue(make("train/1.jpg", "test/1.jpg", root=tmp_path / "flat"))


@pytest.mark.parametrize(
    "names",
    [
        ("car", "train"),
        ("bullet train", "test tube", "valley"),
        ("train car", "train station"),
        ("1_rose", "2_tulip"),
        ("10_days", "20_days"),
    ],
)
def test_classes_that_only_look_like_splits_or_repeats_keep_their_names(make, names):
    assert tuple(classes(make(*(f"{name}/1.jpg" for name in names)))) == names


def test_kohya_folders_lose_their_repeats_and_caption_files_are_read(make, tmp_path):
    said = {"img/3_red flower/1.caption": "red", "img/7_blue flower/1.caption": "blue"}
    root = make("img/3_red flower/1.png", "img/7_blue flower/1.png", files=said)
    found = {item.class_name: item.captions for item in read_catalogue(root).items}
    assert found == {"red flower": ("red",), "blue flower": ("blue",)}
    assert list(classes(make("4_a/1.png", "4_b/1.png", root=tmp_path / "bare"))) == ["a", "b"]


def test_each_split_or_class_may_have_its_own_table(make):
    files = {
        "train/metadata.jsonl": '{"file_name": "a/1.jpg", "prompt": "first"}\n{"file_name": "b/1.jpg"}',
        "train/b/captions.csv": "file,caption,prompt\n1.jpg,second,what is this?",
        "test/metadata.csv": "file_name,text\na/1.jpg,third",
    }
    root = make("train/a/1.jpg", "train/b/1.jpg", "test/a/1.jpg", files=files)
    assert list(captions(root).values()) == [("third",), ("first",), ("second",)]


@pytest.mark.parametrize(
    "files",
    [
        {"metadata.csv": "file_name,label,licence\nrobin/1.jpg,robin,CC0"},
        {"metadata.jsonl": '{"file_name": "robin/1.jpg", "label": 1}'},
    ],
)
def test_metadata_need_not_hold_captions(make, files):
    root = make(*IMAGES, files=files)
    assert kind(root) is None
    assert read_catalogue(root).skipped == ((*files, "it has no column of captions"),)


def test_newer_kinds_of_image_count_and_the_others_say_what_they_are(make):
    root = make("a/1.avif", "a/2.gif", "b/1.jpe", "b/2.mpo", files={"b/3.CR2": "x"})
    selection = select(read_catalogue(root), Recipe(), 0, None, None)
    assert len(selection.catalogue.items) == 4
    assert "Skipped b/3.CR2: it is camera RAW" in selection.summary()


@pytest.mark.parametrize("form", ["csv", "matrix", "xlsa17"])
def test_attribute_rows_find_their_classes_by_name(make, form):
    rows, names = np.array([[0.0, 7], [3, 4], [1, 2.5]]), ["ROBIN", "wren", "001.Blue_Jay"]
    mat = io.BytesIO()
    scipy.io.savemat(mat, {"att": rows.T, "allclasses_names": np.array(names, object)[:, None]})
    named = {"attributes.txt": "1 red\n2 size"}
    files = {
        "csv": {"attributes.csv": "class,red,size\nROBIN,0,7\nwren,3,4\nblue_jay,1,2.5"},
        "xlsa17": named | {"att_splits.mat": mat.getvalue()},
        "matrix": named
        | {
            "classes.txt": "1 ROBIN\n2 wren\n3 001.Blue_Jay",
            "class_attribute_labels_continuous.txt": "0 7\n3 4\n1 2.5",
        },
    }
    catalogue = read_catalogue(make(*IMAGES, files=files[form]))
    assert catalogue.attributes.names == ("red", "size")
    assert {name: row.tolist() for name, row in catalogue.attributes.rows.items()} == {
        "robin": [0, 7],
        "Blue Jay": [1, 2.5],
    }
    assert [skipped.name for skipped in catalogue.skipped] == ["the attributes of 'wren'"]


@given(
    said=st.lists(
        st.tuples(st.sampled_from(IMAGES), st.text('é鳥 ,;\t"\n\\=<', max_size=12).map("a{}".format)),
        min_size=1,
        max_size=8,
    ),
    form=st.sampled_from([",", ";", "\t", "jsonl"]),
)
def test_any_captions_read_back_from_a_table(make, tmp_path, said, form):
    text = io.StringIO()
    if form == "jsonl":
        text.writelines(json.dumps({"picture": name, "caption": caption}) + "\n" for name, caption in said)
    else:
        csv.writer(text, delimiter=form).writerows([("picture", "caption"), *said])
    table = "captions.jsonl" if form == "jsonl" else "captions.csv"
    root = make(files=dict.fromkeys(IMAGES, "") | {table: text.getvalue()}, root=tmp_path / table)
    assert captions(root) == {
        image: tuple(" ".join(caption.split()) for name, caption in said if name == image) for image in IMAGES
    }
