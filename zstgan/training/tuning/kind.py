"""Whether a data set shows the kind of subject that a model knows."""

from collections.abc import Iterable, Iterator

import numpy as np

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import spread
from zstgan.errors import ZstganError
from zstgan.io.images import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.native import usable_cores
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.backends.native import open_native
from zstgan.runtime.binding import bind
from zstgan.runtime.scene import find_crops
from zstgan.runtime.settings import Settings

_SAMPLE = 32


def readable(items: Iterable[Item], size: int, reporter: Reporter = SILENT) -> Iterator[tuple[Item, Pixels]]:
    for item in items:
        try:
            yield item, np.asarray(item.images.read(item.name, size))
        except (ZstganError, OSError):
            reporter.say(f"Skipped {item.name}: it cannot be read.")


def why_another_kind(model: ModelFolder, catalogue: Catalogue) -> str | None:
    """The reason, if the segmenter finds no subject in most of a sample. None for a model without one."""
    translator = bind(model, open_native(model))
    sample = readable(spread(catalogue.items, _SAMPLE), model.manifest.architecture.size)
    found = [
        bool(find_crops(translator, photo, item.name, Settings(), usable_cores())) for item, photo in sample
    ]
    if 2 * sum(found) >= len(found):
        return None
    return f"{model.name} finds its kind of subject in {sum(found)} of {len(found)} images tried"
