"""Decodes every image once, so that a broken one is reported before training starts."""

from dataclasses import replace

import numpy as np

from zstgan.data.cache import digest, is_whole
from zstgan.data.catalogue import Catalogue, Item, Skipped
from zstgan.data.crops import in_parallel, read_crop
from zstgan.data.layouts import check_classes
from zstgan.errors import ZstganError
from zstgan.io.files import cache_folder, fingerprint, replacing
from zstgan.reporting import SILENT, Reporter

_SMALLEST_SIZE = 32


def screen(catalogue: Catalogue, reporter: Reporter = SILENT) -> tuple[Catalogue, dict[str, int]]:
    """The catalogue without its unreadable images, and by name a hash of each that is left.

    An image that was readable is not opened again until it changes.
    """
    path = cache_folder() / "checked" / f"{fingerprint(str(catalogue.root))}.npy"
    known: dict[int, int] = dict(np.load(path).tolist()) if path.exists() and is_whole(path) else {}

    def check(item: Item) -> tuple[int, int] | Skipped:
        try:
            stamp = _short_hash(item.images.stamp(item.name))
            if stamp in known:
                return stamp, known[stamp]
            read_crop(item, _SMALLEST_SIZE)
            return stamp, _short_hash(item.images.content(item.name))
        except (ZstganError, OSError) as error:
            cause = (
                error.strerror if isinstance(error, OSError) else str(error).partition(f"{item.name}: ")[2]
            )
            return Skipped(item.name, f"it cannot be read ({str(cause or error).rstrip('.')})")

    items, unreadable, contents, readable = [], [], {}, {}
    results = in_parallel(check, catalogue.items, "Checking images", reporter)
    for item, result in zip(catalogue.items, results, strict=True):
        if isinstance(result, Skipped):
            unreadable.append(result)
        else:
            items.append(item)
            contents[item.name] = readable[result[0]] = result[1]
    if readable != known:
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.save(file, np.array(list(readable.items()), np.int64))

    screened = replace(catalogue, items=tuple(items), skipped=(*unreadable, *catalogue.skipped))
    check_classes(screened)
    return screened, contents


def _short_hash(value: object) -> int:
    return int(digest([value])[:15], 16)
