"""Finds a photo's subjects: the segmenter network of any backend, under the C++ core's geometry."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zstgan.errors import ZstganError
from zstgan.io.images import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_models
from zstgan.native import core
from zstgan.runtime.backends.cpu_segmenter import backbone_is_at_hand, open_cpu_segmenter
from zstgan.runtime.backends.protocols import Look, Squares
from zstgan.runtime.settings import Box
from zstgan.runtime.shared_batches import SharedBatches

_MASK_PLANES = 64


class Segmenter:
    def __init__(self, model: ModelFolder, open_network: Callable[[], Look], batch_size: int = 1) -> None:
        """Threads that look at once share batches of up to `batch_size`."""
        network = cache(open_network)
        self._model, self._network, self._is_loaded = model, network, False
        self.turn = threading.Lock()
        """Held while a network runs. Each takes every core or the whole GPU, so two would only fight."""
        self.packed: Look = SharedBatches(lambda images: network()(images), self.turn, batch_size)
        """The network's one output."""

    def load(self) -> None:
        """Done on first use. Call it sooner to learn of a failure once, and not for every photo."""
        if not self._is_loaded:  # Or every photo would wait here for a batch to end, and miss the next.
            with self.turn:
                self._network()
                self._is_loaded = True

    def find(
        self,
        photo: Pixels,
        name: str,
        threads: int,
        *,
        boxes: Sequence[Box] = (),
        mask: NDArray[np.uint8] | None = None,
        whole: bool = False,
    ) -> "list[core.Subject]":
        """Largest first. With no boxes, mask or `whole`, only those of the model's kind."""
        architecture = self._model.manifest.architecture
        self.load()
        try:
            return core.find_subjects(
                photo,
                self.packed,
                size=architecture.size,
                parts=architecture.parts,
                margin=architecture.margin,
                boxes=boxes,
                mask=mask,
                whole=whole,
                threads=threads,
            )
        except (ValueError, ZstganError) as error:
            raise ZstganError(f"Cannot use {name}: {error}") from error

    def tracker(self, *, boxes: Sequence[Box], mask: NDArray[np.uint8] | None, whole: bool) -> "core.Tracker":
        """It looks through `packed`."""
        architecture = self._model.manifest.architecture
        self.load()
        try:
            return core.Tracker(
                size=architecture.size,
                parts=architecture.parts,
                margin=architecture.margin,
                boxes=boxes,
                mask=mask,
                whole=whole,
            )
        except ValueError as error:
            raise ZstganError(f"Cannot use the mask: {error}") from error

    def look(self, images: Pixels) -> Squares:
        """The masks and parts of squares that are already cut. Their kind is not questioned."""
        packed = self.packed(images)
        masks = packed[:, :_MASK_PLANES].reshape(images.shape[:3])
        return Squares(images, np.ascontiguousarray(masks), np.ascontiguousarray(packed[:, _MASK_PLANES:-1]))

    def other_model(self, photo: Pixels, threads: int) -> str | None:
        """A sentence that names a built-in model which finds a subject in `photo`, if one does."""
        for model in builtin_models():
            # An export must stay offline.
            if model.manifest.style_space != self._model.manifest.style_space and backbone_is_at_hand(model):
                with suppress(ZstganError):  # It is only a hint.
                    if _segmenter_of(model.path).find(photo, "", threads):
                        return f'The built-in model {model.name} finds one: use `model="{model.name}"`.'
        return None


def squares_of(subjects: "Sequence[core.Subject]") -> Squares:
    return Squares(
        np.stack([subject.image for subject in subjects]),
        np.stack([subject.mask for subject in subjects]),
        np.stack([subject.parts for subject in subjects]),
    )


@cache
def _segmenter_of(folder: Path) -> Segmenter:
    model = ModelFolder.open(folder)
    return Segmenter(model, partial(open_cpu_segmenter, model))
