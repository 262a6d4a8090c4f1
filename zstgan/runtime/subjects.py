"""A model with a segmenter: the networks run on a square around each subject, which is composited back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from zstgan.errors import NoSubject, ZstganError
from zstgan.io.images import Pixels
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_names
from zstgan.native import core
from zstgan.runtime.backends.protocols import Backend, Floats
from zstgan.runtime.framing import Photo, RedrawNext, Tracked, batch_size_for
from zstgan.runtime.masks import read_mask, read_masks
from zstgan.runtime.segmenter import Segmenter, squares_of
from zstgan.runtime.settings import Settings
from zstgan.runtime.styles import StyleMaker

_USUAL_SUBJECTS = 4


@dataclass(frozen=True, eq=False)
class Scene:
    photo: Photo
    subjects: "list[core.Subject]"
    keep: float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.subjects[0].image.shape

    def restore(self, results: Pixels, threads: int, longest_side: int | None = None) -> list[Image.Image]:
        composited = (
            core.composite(self.photo.pixels, self.subjects, squares, keep=self.keep, threads=threads)
            for squares in results
        )
        return [self.photo.image(pixels, longest_side, threads) for pixels in composited]

    def mask(self, threads: int) -> NDArray[np.uint8]:
        return core.subject_mask(self.photo.pixels, self.subjects, threads=threads)


class Subjects:
    def __init__(
        self, model: ModelFolder, backend: Backend, styles: StyleMaker, segmenter: Segmenter
    ) -> None:
        self._model, self._backend, self._styles, self._segmenter = model, backend, styles, segmenter
        self._size = model.manifest.architecture.size

    def check(self, settings: Settings, *, saves_masks: bool = False) -> None:
        if settings.size not in (None, self._size):
            small = f"{self._model.name}-small"
            other = small if small in builtin_names() else "flowers-small"
            raise ZstganError(
                f"The model {self._model.name} redraws each subject at {self._size} px, whatever the photo's "
                f'size. Leave out `size`, or use `model="{other}"`.'
            )

    def frame(self, photo: Photo, settings: Settings, threads: int) -> Scene:
        subjects = [
            subject
            for mask in ([None] if settings.mask is None else read_masks(settings.mask))
            for subject in self._segmenter.find(
                photo.pixels, photo.name, threads, boxes=settings.boxes, mask=mask, whole=settings.whole
            )
        ]
        if subjects:
            return Scene(photo, subjects, self._keep(settings))
        hint = self._segmenter.other_model(photo.pixels, threads) if settings.mask is None else None
        raise no_subject(self._model, photo.name, settings, hint)

    def redraw(self, framed: Sequence[Scene], targets: Floats, settings: Settings) -> list[Pixels]:
        """[styles, subjects, S, S, 3] for each."""
        subjects = [subject for scene in framed for subject in scene.subjects]
        partly = settings.strength < 1
        count = 1 if partly else batch_size_for(self._backend, settings, self._size**2)
        results = np.empty((len(targets), len(subjects), self._size, self._size, 3), np.uint8)
        for start in range(0, len(subjects), count):
            squares, styles = squares_of(subjects[start : start + count]), targets
            with self._segmenter.turn:
                if partly:
                    styles = self._styles.towards(
                        self._styles.of_squares(squares)[0], targets, settings.strength
                    )
                results[:, start : start + count] = self._backend.redraw_subjects(
                    squares, styles, self._keep(settings)
                )
        ends = np.cumsum([len(scene.subjects) for scene in framed], dtype=int)
        return np.split(results, ends, axis=1)[:-1]

    def stream(self, settings: Settings) -> RedrawNext:
        mask = None if settings.mask is None else read_mask(settings.mask)
        tracker = self._segmenter.tracker(boxes=settings.boxes, mask=mask, whole=settings.whole)
        keep = self._keep(settings)

        def redraw_next(photo: Photo, target: Floats, threads: int) -> tuple[Pixels, list[Tracked]]:
            subjects = tracker.track(photo.pixels, self._segmenter.packed, threads=threads)
            [[results]] = self.redraw([Scene(photo, subjects, keep)], target[None], settings)
            steadied = tracker.steady(results, target, threads=threads)
            pixels = core.composite(photo.pixels, subjects, steadied, keep=keep, threads=threads)
            return pixels, [Tracked(subject.box, subject.confidence) for subject in subjects]

        return redraw_next

    def network_pixels(self, size: tuple[int, int], settings: Settings) -> int:
        return _USUAL_SUBJECTS * self._size**2

    def recipe(self, settings: Settings) -> tuple[object, ...]:
        return float(settings.strength), self._keep(settings), settings.boxes, settings.whole

    def _keep(self, settings: Settings) -> float:
        return float(self._model.manifest.architecture.keep if settings.keep is None else settings.keep)


def no_subject(model: ModelFolder, name: str, settings: Settings, hint: str | None = None) -> NoSubject:
    """For the photo or clip `name`. A `hint` takes the place of the usual advice."""
    if settings.mask is not None:
        return NoSubject(f"Not redrawn: the mask of {name} is black. Make it white where to redraw.")
    place = f"the box of {name}" if settings.boxes else name
    others = "`mask` or `whole=True`" if settings.boxes else "`box`, `mask` or `whole=True`"
    advice = hint or f"To redraw it, give {others}."
    return NoSubject(f"Not redrawn: the model {model.name} finds no subject in {place}. {advice}")
