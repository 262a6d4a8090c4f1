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
from zstgan.data.layouts import read_catalogue
from zstgan.data.split import partition

PICTURES = ("Blue Jay/1.jpg", "Blue Jay/2.png", "robin/1.jpg")
CAPTIONS = {"Blue Jay/1.jpg": ("blue, loud", "a crest"), "Blue Jay/2.png": (), "robin/1.jpg": ("red",)}


def captions(root):
    return {item.name: item.captions for item in read_catalogue(root).items}


def classes(root):
    return {name: len(items) for name, items in read_catalogue(root).by_class.items()}


def test_litter_is_passed_over_and_the_rest_is_named(make):
    litter = dict.fromkeys(["robin/._1.jpg", "robin/Thumbs.db", ".DS_Store", "__MACOSX/robin/1.jpg"], "x")
    strays = dict.fromkeys(["robin/clip.mov", "robin/9.txt", "attributes.xlsx"], "x")
    root = make(*PICTURES, ".ipynb_checkpoints/1.jpg", "robin/.ipynb_checkpoints/1.jpg", "cover.jpg")
    make(files=litter | strays)
    (root / "wren").mkdir()
    catalogue = read_catalogue(root)
    assert tuple(item.name for item in catalogue.items) == PICTURES
    assert {skipped.name for skipped in catalogue.skipped} == {*strays, "cover.jpg", "wren/"}


def test_a_run_inside_the_data_folder_is_no_class(make, paper_model):
    root = make(*PICTURES)
    shutil.copytree(paper_model, root / "runs/data")
    assert classes(root) == {"Blue Jay": 2, "robin": 1}


def test_a_name_that_is_not_text_is_skipped(make):
    root = make(*PICTURES, os.fsdecode(b"robin/caf\xe9.jpg"))
    assert read_catalogue(root).skipped == (("robin/caf\ufffd.jpg", "its name is not UTF-8"),)


def test_linked_classes_are_followed_but_not_in_circles(make, tmp_path):
    root = make(*PICTURES)
    (root / "wren").symlink_to(make("1.JPG", "old/2.jpg", root=tmp_path / "elsewhere"))
    (root / "robin/again").symlink_to(root)
    assert classes(root) == {"Blue Jay": 2, "robin": 1, "wren": 2}


def test_classes_may_lie_under_one_folder(make):
    assert classes(make(*(f"images/{name}" for name in PICTURES))) == {"Blue Jay": 2, "robin": 1}


def test_train_and_test_folders_are_a_split_and_not_two_classes(make):
    root = make("train/a/1.jpg", "train/b/1.jpg", "Val/a/1.jpg", "test/c/1.jpg")
    split = partition(read_catalogue(root), held_out_share=0.1, seed=0).split
    assert (split.seen, split.unseen, split.held_out) == (("a", "b"), ("c",), ("Val/a/1.jpg",))


def test_a_folder_without_classes_is_refused(make):
    with pytest.raises(ZstganError, match=r"two classes.*\nSkipped 1.jpg: it lies in no class's folder"):
        read_catalogue(make(*PICTURES) / "Blue Jay")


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
    assert captions(make(*PICTURES, files=files)) == CAPTIONS


@pytest.mark.parametrize(
    "files",
    [
        {"Blue Jay/captions.txt": "blue\nloud", "robin/captions.txt": "brown"},
        {"captions.csv": "class,description\nblue jay,blue\nblue jay,loud\nrobin,brown"},
    ],
)
def test_class_captions_serve_the_pictures_that_have_none(make, files):
    found = captions(make(*PICTURES, files=files | {"robin/1.txt": "red"}))
    assert list(found.values()) == [("blue", "loud"), ("blue", "loud"), ("red",)]


def test_rows_that_match_nothing_are_named(make):
    root = make(*PICTURES, files={"captions.csv": "picture,caption\nrobin/1.jpg,red\nwren/1.jpg,small"})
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
        ("captions.csv", "picture,caption\nwren/1.jpg,red", "names no picture"),
        ("captions.csv", 'picture,caption\nrobin/1.jpg,"red\n2.png,blue', "row 2: a quotation mark"),
        ("captions.csv", "caption,picture\nred, small,robin/1.jpg", "row 2: 3 cells"),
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
        read_catalogue(make(*PICTURES, files={name: content}))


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
    catalogue = read_catalogue(make(*PICTURES, files=files[form]))
    assert catalogue.attributes.names == ("red", "size")
    assert {name: row.tolist() for name, row in catalogue.attributes.rows.items()} == {
        "robin": [0, 7],
        "Blue Jay": [1, 2.5],
    }
    assert [skipped.name for skipped in catalogue.skipped] == ["the attributes of 'wren'"]


@given(
    said=st.lists(
        st.tuples(st.sampled_from(PICTURES), st.text('é鳥 ,;\t"\n\\=<', max_size=12).map("a{}".format)),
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
    root = make(files=dict.fromkeys(PICTURES, "") | {table: text.getvalue()}, root=tmp_path / table)
    assert captions(root) == {
        picture: tuple(" ".join(caption.split()) for name, caption in said if name == picture)
        for picture in PICTURES
    }
