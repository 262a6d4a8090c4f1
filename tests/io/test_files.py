import errno
import os
import shutil
import time

import pytest

from zstgan.io.files import replacing


def test_what_a_killed_writer_left_is_cleared_once_it_is_stale(tmp_path):
    stale, recent, foreign = (
        tmp_path / f"{stem}.partial" for stem in ("." + "a" * 16, "." + "b" * 16, "film")
    )
    for path in (stale, recent, foreign):
        path.touch()
    for path in (stale, foreign):
        os.utime(path, (0, time.time() - 24 * 3600))
    with replacing(tmp_path / "a.txt") as scratch:
        scratch.touch()
    assert set(tmp_path.iterdir()) == {recent, foreign, tmp_path / "a.txt"}


def test_a_full_disk_names_the_file(tmp_path):
    with (
        pytest.raises(OSError, match=r"No space left.*result\.png"),
        replacing(tmp_path / "result.png") as path,
    ):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))  # What `write` raises.
    assert not path.exists()


def test_a_library_that_hides_a_full_disk_is_seen_through(tmp_path, monkeypatch):
    def save():
        with replacing(tmp_path / "checkpoint.pt"):
            raise RuntimeError("unexpected pos 704 vs 598")

    with pytest.raises(RuntimeError):
        save()
    full = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    with pytest.raises(OSError, match=r"No space left.*checkpoint\.pt"):
        save()


def test_an_error_names_the_file_and_not_its_scratch(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(IsADirectoryError) as caught, replacing(tmp_path / "taken") as scratch:
        scratch.touch()
    assert caught.value.filename == str(tmp_path / "taken")
