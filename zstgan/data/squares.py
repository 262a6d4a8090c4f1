"""Training pictures, decoded once into a memory-mapped cache."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from zstgan.data.catalogue import Item
from zstgan.files import cache_folder, fingerprint, replacing
from zstgan.pictures import Pixels, centre_square, read_picture
from zstgan.reporting import SILENT, Reporter

_CHUNK = 256


def read_square(item: Item, size: int) -> Pixels:
    return centre_square(read_picture(item.path), size)


def cached_squares(items: Sequence[Item], size: int, reporter: Reporter = SILENT) -> Pixels:
    """[len(items), size, size, 3]. A file that changes gives the cache another name."""
    stamps = [(str(item.path), (stat := item.path.stat()).st_size, stat.st_mtime_ns) for item in items]
    path = cache_folder() / "pictures" / f"{fingerprint(size, stamps)}.rgb"
    if not path.exists():
        with replacing(path) as scratch, scratch.open("wb") as file, ThreadPoolExecutor() as pool:
            for start in range(0, len(items), _CHUNK):
                chunk = items[start : start + _CHUNK]
                file.writelines(pool.map(lambda item: read_square(item, size).tobytes(), chunk))
                reporter.progress("Reading pictures", (start + len(chunk)) / len(items))
    return np.memmap(path, np.uint8, "r", shape=(len(items), size, size, 3))
