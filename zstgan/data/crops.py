"""Training images, decoded once into a memory-mapped cache."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, TypeVar

import numpy as np

from zstgan.data.cache import cached_file, digest
from zstgan.data.catalogue import Item
from zstgan.io.images import Pixels, centre_crop
from zstgan.reporting import SILENT, Reporter

Result = TypeVar("Result")

_CHUNK = 256
_MOST_THREADS = 8  # Each holds one image at full size.


def read_crop(item: Item, size: int) -> Pixels:
    return centre_crop(item.images.read(item.name, size), size)


def cached_crops(items: Sequence[Item], size: int, reporter: Reporter = SILENT) -> Pixels:
    """[len(items), size, size, 3]. A file that changes gives the cache another name."""

    def write(file: BinaryIO) -> None:
        crops = in_parallel(lambda item: read_crop(item, size), items, "Reading images", reporter)
        file.writelines(crop.tobytes() for crop in crops)

    name = f"{digest(item.images.stamp(item.name) for item in items)}-{size}.rgb"
    path = cached_file("pictures", name, write, len(items) * size * size * 3)
    return np.memmap(path, np.uint8, "r", shape=(len(items), size, size, 3))


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], task: str, reporter: Reporter
) -> Iterator[Result]:
    with ThreadPoolExecutor(min(_MOST_THREADS, len(os.sched_getaffinity(0)))) as pool:
        for start in range(0, len(items), _CHUNK):
            yield from pool.map(work, items[start : start + _CHUNK])
            reporter.progress(task, min(1.0, (start + _CHUNK) / len(items)))
