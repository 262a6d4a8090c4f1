import os
from pathlib import Path

import pytest

from zstgan.io.locks import locked_folder


def refuse():
    raise TimeoutError


def test_a_held_folder_is_busy_until_released_even_if_a_copy_of_its_descriptor_lives(tmp_path):
    with locked_folder(tmp_path):
        with pytest.raises(TimeoutError), locked_folder(tmp_path, refuse):
            pass
        # What a forked child would hold.
        [held] = (link for link in Path("/proc/self/fd").iterdir() if link.resolve() == tmp_path)
        copy = os.dup(int(held.name))
    with locked_folder(tmp_path, refuse):
        os.close(copy)


def test_only_folders_that_it_made_and_that_stayed_empty_go(tmp_path):
    with locked_folder(tmp_path / "a/b"), locked_folder(tmp_path / "c"):
        (tmp_path / "c/file").touch()
    assert [path.name for path in tmp_path.rglob("*")] == ["c", "file"]
