import shutil

import pytest

from zstgan import ZstganError
from zstgan.data.layouts import read_catalogue
from zstgan.data.split import partition


def test_flowers_has_its_published_split(shared):
    catalogue = read_catalogue(shared / "data/flowers102")
    parts = partition(catalogue, held_out_share=0.1, seed=0)
    assert (len(parts.split.seen), len(parts.split.unseen)) == (82, 20)
    assert len(parts.training) + len(parts.held_out) == 7034
    assert "tiger lily" in parts.split.unseen
    assert all(item.captions for item in catalogue.items)


def test_litter_in_a_folder_is_passed_over(drawn, tmp_path):
    root = shutil.copytree(drawn, tmp_path / "drawn")
    shutil.copytree(root / "red disc", root / ".ipynb_checkpoints")
    (root / "empty").mkdir()
    for name in ("._000.png", "Thumbs.db"):
        (root / "red disc" / name).write_bytes(b"litter")
    assert [item.name for item in read_catalogue(root).items] == [
        item.name for item in read_catalogue(drawn).items
    ]


def test_the_held_out_pictures_follow_the_seed(drawn):
    first, again, other = (
        partition(read_catalogue(drawn), held_out_share=0.25, seed=seed) for seed in (0, 0, 1)
    )
    assert first.split == again.split != other.split
    assert not set(first.training) & set(first.held_out)


def test_a_folder_without_classes_is_refused(drawn):
    with pytest.raises(ZstganError, match="two classes"):
        read_catalogue(drawn / "red disc")
