"""Flowers-102 and CUB-200-2011."""

import io

import numpy as np
import pytest
import scipy.io
from PIL import Image

from zstgan import ZstganError
from zstgan.data import cub
from zstgan.data.crops import read_crop
from zstgan.data.layouts import read_catalogue
from zstgan.data.published import read_xlsa_attributes
from zstgan.data.split import partition


def parts_of(root, split=None):
    return partition(read_catalogue(root, split), held_out_share=0.1, seed=0)


def test_flowers_has_its_published_split(shared):
    parts = parts_of(shared / "data/flowers102")
    assert (len(parts.split.seen), len(parts.split.unseen)) == (82, 20)
    assert len(parts.training) + len(parts.held_out) == 7034
    assert "tiger lily" in parts.split.unseen
    assert all(item.captions for item in parts.training)


def test_a_plain_flowers_download_has_the_same_split(make):
    labels = io.BytesIO()
    scipy.io.savemat(labels, {"labels": np.arange(1, 103, dtype=np.uint8)[None]})
    root = make("jpg/image_00001.jpg", files={"imagelabels.mat": labels.getvalue()})
    assert parts_of(root).split.unseen == tuple(f"class_{number:05d}" for number in range(1, 21))
    make(files={"imagelabels.mat": labels.getvalue()[:150]})
    with pytest.raises(ZstganError, match=r"imagelabels\.mat is damaged"):
        read_catalogue(root)


def test_cub_has_both_published_splits(shared):
    root = shared / "data/cub200"
    stackgan, xlsa17 = parts_of(root), parts_of(root / "CUB_200_2011", "xlsa17")
    assert len(stackgan.training) + len(stackgan.held_out) == 8855
    assert (len(xlsa17.training), len(xlsa17.held_out)) == (7057, 1764)
    assert set(xlsa17.split.unseen) == set((root / "xlsa17/testclasses.txt").read_text().split())
    assert len(set(stackgan.split.unseen) & set(xlsa17.split.unseen)) == 18
    assert all(item.captions for item in xlsa17.training)
    for name, parts in {"stackgan": stackgan, "xlsa17": xlsa17}.items():
        assert [str(int(each[:3])) for each in parts.split.unseen] == cub.SPLITS[name].split()


def test_cub_attributes_are_the_same_from_either_file(shared):
    root = shared / "data/cub200"
    matrix = read_catalogue(root).attributes
    xlsa = read_xlsa_attributes(root / "xlsa17/att_splits.mat", root / "attributes.txt")
    assert matrix.names == xlsa.names
    assert (len(matrix.rows), len(matrix.names)) == (200, 312)
    for name, row in matrix.rows.items():
        np.testing.assert_allclose(xlsa.rows[name], row, atol=1e-4)


@pytest.fixture
def plain_cub(make):
    """As downloaded: full frames, and no file of either split."""
    frame = Image.new("RGB", (200, 100), "blue")
    frame.paste("red", (150, 50, 200, 100))
    image = io.BytesIO()
    frame.save(image, "PNG")
    numbers = range(1, 201)
    files = {
        "classes.txt": "".join(f"{n} {n:03d}.Bird_{n}\n" for n in numbers),
        "images.txt": "".join(f"{n} {n}.png\n" for n in numbers),
        "image_class_labels.txt": "".join(f"{n} {n}\n" for n in numbers),
        "bounding_boxes.txt": "1 160.0 60.0 30.0 20.0\n2 175.0 75.0 40.0 40.0\n",
        "images/1.png": image.getvalue(),
        "images/2.png": image.getvalue(),
    }
    return make(files={f"CUB_200_2011/{name}": content for name, content in files.items()})


def test_birds_are_cut_out_by_their_boxes_even_past_the_edge(plain_cub):
    for item in read_catalogue(plain_cub).items[:2]:
        assert (read_crop(item, 32) == (255, 0, 0)).all()


def test_a_plain_cub_download_has_both_splits(plain_cub):
    assert parts_of(plain_cub).split.unseen[:2] == ("001.Bird_1", "004.Bird_4")
    assert parts_of(plain_cub, "XLSA17").split.unseen[:2] == ("004.Bird_4", "012.Bird_12")


def test_a_split_that_does_not_exist_is_refused(plain_cub, drawn):
    with pytest.raises(ZstganError, match="Choose stackgan or xlsa17"):
        read_catalogue(plain_cub, "other")
    with pytest.raises(ZstganError, match="name the unseen classes"):
        read_catalogue(drawn, "xlsa17")
