import numpy as np
import pytest

from zstgan.data.cache import cached_file
from zstgan.data.crops import cached_crops
from zstgan.data.layouts import read_catalogue
from zstgan.data.screening import screen


@pytest.mark.parametrize("keep", [slice(0), slice(20), slice(-1)], ids=["empty", "header", "last byte"])
def test_cache_files_that_were_cropped_short_are_made_again(make, keep, tmp_path, monkeypatch):
    monkeypatch.setenv("ZSTGAN_CACHE", str(tmp_path / "cache"))
    catalogue = read_catalogue(make("a/1.png", "b/1.png"))

    def read():
        vectors = np.load(cached_file("captions", "a.npy", lambda file: np.save(file, np.arange(9))))
        return vectors.tolist(), screen(catalogue)[1], cached_crops(catalogue.items, 8).tobytes()

    whole, paths = read(), list(tmp_path.glob("cache/*/*"))
    assert len(paths) == 3
    for path in paths:
        path.write_bytes(path.read_bytes()[keep])
    assert read() == whole
