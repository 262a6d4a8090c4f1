"""The Python interface to a trained model."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self

from PIL import Image

from zstgan.errors import NoSubject, NoSubjectWarning, ZstganError, explained
from zstgan.io.images import ImageSource
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, builtin_names, open_model
from zstgan.model.style import Style
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.backend import Backend
from zstgan.runtime.backends.choice import open_backend
from zstgan.runtime.binding import bind
from zstgan.runtime.masks import MaskSource
from zstgan.runtime.scene import Photo, Scene, find_crops, no_subject, note_unsure_frame
from zstgan.runtime.settings import BATCH_SIZE, Box, Boxes, Settings, settings_of
from zstgan.runtime.stream import Stream
from zstgan.runtime.styles import Attributes, StyleMaker

_BATCHES_AT_ONCE = 2


class Found(NamedTuple):
    box: Box
    mask: Image.Image
    """Grey, at the photo's size, and white on the subject. `mask=` takes it back."""
    confidence: float
    """From one half to 1: that the subject is of the model's kind."""


class Translator:
    """The Python face of the C++ Translator: it adds files, Pillow images and Python's backends."""

    def __init__(self, model: ModelFolder, backend: Backend) -> None:
        self.model, self.backend, self.core = model, backend, bind(model, backend)
        self.styles = StyleMaker(model, self.core)
        self.finds_subjects = model.manifest.architecture.finds_subjects

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the folder for itself."""
        return type(self).load, (self.model.path.absolute(), self.backend.name, self.backend.device)

    @classmethod
    def load(cls, model: ModelName = None, backend: str = "auto", device: str = "auto") -> Self:
        """`model` is a model folder or a built-in name. By default, the newest in ./runs, else `flowers`."""
        folder = open_model(model)
        return cls(folder, open_backend(folder, backend, device))

    @property
    def classes(self) -> tuple[str, ...]:
        """Those with a stored style, unseen ones first."""
        return self.model.manifest.classes

    def style(
        self,
        *,
        like: ImageSource | Sequence[ImageSource] | None = None,
        text: str | None = None,
        attributes: Attributes | None = None,
        name: str | None = None,
        file: str | os.PathLike[str] | None = None,
        seed: int | None = None,
        whole: bool = False,
    ) -> Style:
        """A target, from exactly one of: example images, a sentence, attributes, a class, or a saved style.

        A class may come with a sentence that changes it: `name="sunflower", text="blue"` is "a blue
        sunflower". A sentence that the model cannot follow is refused.

        A description gives its most typical look, or with a `seed` one of the looks that fit it. An
        example gives the look of its largest subject, or with `whole` of what its frame shows, of any kind.
        """
        match like, text, attributes, name, file:
            case _, None, None, None, None if like is not None:
                return self.styles.like(_as_list(like), whole=whole)
            case None, str(), None, str() | None, None:
                return self.styles.text(text, seed, name)
            case None, None, _, None, None if attributes is not None:
                return self.styles.attributes(attributes, seed)
            case None, None, None, str(), None:
                return self.styles.stored(name)
            case None, None, None, None, _ if file is not None:
                return self.styles.checked(Style.load(file))
        raise ZstganError(
            "A style takes exactly one of like, text, attributes, name and file, or name with text."
        )

    def blend(self, start: Style, end: Style, share: float) -> Style:
        """The style that lies `share` of the way from `start` to `end`."""
        return self.styles.blend(start, end, share)

    def find(self, image: ImageSource) -> list[Found]:
        """The subjects of the model's kind, largest first."""
        if not self.finds_subjects:
            raise ZstganError(
                f"The model {self.model.name} has no segmenter. Use one that has, such as flowers."
            )
        photo, threads = Photo.read(image), usable_cores()
        crops = find_crops(self.core, photo.pixels, photo.name, Settings(), threads)
        return [
            Found(box, Image.fromarray(crops.only(index).mask(threads)), confidence)
            for index, (box, confidence) in enumerate(crops.subjects)
        ]

    def would_redraw(self, image: ImageSource) -> bool:
        """Whether it has a subject, or the model takes whole frames. Unlike `find`, it draws no masks."""
        photo = Photo.read(image)
        return bool(find_crops(self.core, photo.pixels, photo.name, Settings(), usable_cores()))

    def translate(
        self,
        images: ImageSource | Iterable[ImageSource],
        style: Style,
        *,
        box: Boxes | None = None,
        mask: MaskSource | None = None,
        whole: bool = False,
        at: Boxes | None = None,
        part: str | Sequence[str] = (),
        keep: float | None = None,
        size: int | None = None,
        strength: float = 1.0,
        batch_size: int = BATCH_SIZE,
    ) -> list[Image.Image]:
        """Each image in `style`, upright and at its own size. `Settings` explains the options.

        One with no subject comes back unchanged, with a `NoSubjectWarning`.
        """
        settings = settings_of(
            size=size,
            strength=strength,
            batch_size=batch_size,
            box=box,
            at=at,
            part=part,
            mask=mask,
            whole=whole,
            keep=keep,
        )
        return [result for (result,) in self._translate(images, [style], settings)]

    def translate_each(
        self,
        images: ImageSource | Iterable[ImageSource],
        styles: Sequence[Style],
        **options: Any,
    ) -> list[list[Image.Image]]:
        """For each image, its translation in every style. The options are those of `translate`."""
        return self._translate(images, styles, settings_of(**options))

    def stream(self, style: Style, **options: Any) -> Stream:
        """For the frames of a clip or a camera, in order. The options are those of `translate`."""
        settings = settings_of(**options)
        self.check(settings)
        return Stream(self.styles, style, settings)

    def check(self, settings: Settings, *, saves_masks: bool = False) -> None:
        """Refuses the options that this model lacks. It loads the segmenter, so that a failure comes once."""
        name, size = self.model.name, self.model.manifest.architecture.size
        if self.finds_subjects:
            if settings.size not in (None, size):
                other = f"{name}-small" if f"{name}-small" in builtin_names() else "flowers-small"
                raise ZstganError(
                    f"The model {name} redraws each subject at {size} px, whatever the photo's size. "
                    f'Leave out `size`, or use `model="{other}"`.'
                )
            self.backend.graph("finder")
            self.styles.bound(self.styles.stored(self.classes[0]), settings)  # A mistyped part.
            return
        asked = {
            "`box`": bool(settings.boxes),
            "`mask`": settings.mask is not None,
            "`at`": bool(settings.points),
            "`part`": bool(settings.parts),
            "`keep`": settings.keep is not None,
            "`save_masks`": saves_masks,
        }
        if options := " and ".join(option for option, given in asked.items() if given):
            raise ZstganError(
                f"The model {name} has no segmenter and redraws whole frames. "
                f"Leave out {options}, or use a model that finds subjects, such as flowers."
            )

    def scene(self, photo: Photo, settings: Settings, threads: int) -> Scene:
        """Raises `NoSubject` if there is nothing to redraw. Any thread may call this, and `redraw`."""
        if not (crops := find_crops(self.core, photo.pixels, photo.name, settings, threads)):
            raise no_subject(self.model, photo.name, settings)
        if settings.whole:
            note_unsure_frame(self.model, photo.name, photo.size, crops.subjects)
        return Scene(photo, crops)

    def redraw(
        self, jobs: Iterable[tuple[Scene, Style]], settings: Settings, threads: int
    ) -> Iterator[tuple[Scene, "core.Redrawn"]]:
        """It takes a few batches of jobs at a time, so memory does not grow with their number."""
        waiting, resources = iter(jobs), core.Resources(threads, settings.batch_size)
        while True:
            scenes, bound, room = [], [], _BATCHES_AT_ONCE * settings.batch_size
            while room > 0 and (job := next(waiting, None)):
                scenes.append(job[0])
                bound.append((job[0].crops, self.styles.bound(job[1], settings)))
                room -= len(job[0].crops)
            if not scenes:
                return
            with explained():
                results = self.core.redraw(bound, resources)
            yield from zip(scenes, results, strict=True)

    def _translate(
        self, images: ImageSource | Iterable[ImageSource], styles: Sequence[Style], settings: Settings
    ) -> list[list[Image.Image]]:
        self.check(settings)
        threads, rows, absences = usable_cores(), dict[Photo, list[Image.Image]](), []

        def jobs() -> Iterator[tuple[Scene, Style]]:
            for photo in map(Photo.read, _as_list(images)):
                rows[photo] = []
                try:
                    scene = self.scene(photo, settings, threads)
                except NoSubject as absence:
                    absences.append(str(absence))
                    rows[photo] = [photo.original.result(photo.pixels) for _ in styles]
                else:
                    yield from ((scene, style) for style in styles)

        for style in styles:
            self.styles.checked(style)
        for scene, redrawn in self.redraw(jobs(), settings, threads):
            rows[scene.photo].append(scene.image(redrawn, threads))
        for message in absences:
            warnings.warn(message, NoSubjectWarning, stacklevel=3)
        return list(rows.values())


def _as_list(images: ImageSource | Iterable[ImageSource]) -> list[ImageSource]:
    return [images] if isinstance(images, str | os.PathLike | Image.Image) else list(images)
