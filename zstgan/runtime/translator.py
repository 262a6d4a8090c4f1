"""The Python interface to a trained model."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from PIL import Image

from zstgan.errors import NoSubject, NoSubjectWarning, ZstganError
from zstgan.io.images import ImageSource, Pixels
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.model.style import Style
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.choice import open_backend
from zstgan.runtime.backends.protocols import Backend
from zstgan.runtime.framing import Framed, Framing, Photo
from zstgan.runtime.masks import MaskSource
from zstgan.runtime.segmenter import Segmenter
from zstgan.runtime.settings import BATCH_SIZE, SEGMENTER_BATCH_SIZE, Box, Boxes, Settings, as_boxes
from zstgan.runtime.stream import Stream
from zstgan.runtime.styles import Attributes, StyleMaker
from zstgan.runtime.subjects import Subjects
from zstgan.runtime.whole_frames import WholeFrames


class Found(NamedTuple):
    box: Box
    mask: Image.Image
    """Grey, at the photo's size, and white on the subject. `mask=` takes it back."""
    confidence: float
    """From one half to 1: that the subject is of the model's kind."""


class Translator:
    def __init__(self, model: ModelFolder, backend: Backend) -> None:
        self.model, self.backend = model, backend
        self.segmenter = None
        if model.manifest.architecture.finds_subjects:
            # A CPU gains nothing from a batch, and would round an image differently in other company.
            self.segmenter = Segmenter(
                model, backend.open_segmenter, 1 if backend.device == "cpu" else SEGMENTER_BATCH_SIZE
            )
        self.styles = StyleMaker(model, self.segmenter)
        self.framing: Framing = (
            WholeFrames(model, backend, self.styles)
            if self.segmenter is None
            else Subjects(model, backend, self.styles, self.segmenter)
        )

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
        vectors = self.styles.checked(start).vector, self.styles.checked(end).vector
        return Style(self.styles.between(*vectors, share), start.space, f"{start.label} to {end.label}")

    def find(self, image: ImageSource) -> list[Found]:
        """The subjects of the model's kind, largest first."""
        if self.segmenter is None:
            raise ZstganError(
                f"The model {self.model.name} has no segmenter. Use one that has, such as flowers."
            )
        photo, threads = Photo.read(image), usable_cores()
        return [
            Found(
                subject.box,
                Image.fromarray(core.subject_mask(photo.pixels, [subject], threads=threads)),
                subject.confidence,
            )
            for subject in self.segmenter.find(photo.pixels, photo.name, threads)
        ]

    def translate(
        self,
        images: ImageSource | Iterable[ImageSource],
        style: Style,
        *,
        box: Boxes | None = None,
        mask: MaskSource | None = None,
        whole: bool = False,
        keep: float | None = None,
        size: int | None = None,
        strength: float = 1.0,
        batch_size: int = BATCH_SIZE,
    ) -> list[Image.Image]:
        """Each image in `style`, upright and at its own size. `Settings` explains the options.

        One with no subject comes back unchanged, with a `NoSubjectWarning`.
        """
        settings = Settings(
            size=size,
            strength=strength,
            batch_size=batch_size,
            boxes=as_boxes(box),
            mask=mask,
            whole=whole,
            keep=keep,
        )
        return [result for (result,) in self._translate(images, [style], settings)]

    def translate_each(
        self,
        images: ImageSource | Iterable[ImageSource],
        styles: Sequence[Style],
        *,
        box: Boxes | None = None,
        **options: Any,
    ) -> list[list[Image.Image]]:
        """For each image, its translation in every style. The options are those of `translate`."""
        return self._translate(images, styles, Settings(boxes=as_boxes(box), **options))

    def stream(self, style: Style, *, box: Boxes | None = None, **options: Any) -> Stream:
        """For the frames of a clip or a camera, in order. The options are those of `translate`."""
        return Stream(self.framing, self.styles, style, Settings(boxes=as_boxes(box), **options))

    def read(self, image: ImageSource, settings: Settings, threads: int) -> Framed:
        return self.framing.frame(Photo.read(image), settings, threads)

    def redraw(self, framed: Sequence[Framed], styles: Sequence[Style], settings: Settings) -> list[Pixels]:
        """For each photo, its results in all the styles, at the networks' scale."""
        targets = np.stack([self.styles.checked(style).vector for style in styles])
        return self.framing.redraw(framed, targets, settings)

    def _translate(
        self, images: ImageSource | Iterable[ImageSource], styles: Sequence[Style], settings: Settings
    ) -> list[list[Image.Image]]:
        self.framing.check(settings)
        threads, rows, framed = usable_cores(), dict[int, list[Image.Image]](), dict[int, Framed]()
        for index, photo in enumerate(map(Photo.read, _as_list(images))):
            try:
                framed[index] = self.framing.frame(photo, settings, threads)
            except NoSubject as absence:
                warnings.warn(str(absence), NoSubjectWarning, stacklevel=3)
                rows[index] = [photo.original.result(photo.pixels) for _ in styles]
        for index, results in zip(framed, self.redraw(list(framed.values()), styles, settings), strict=True):
            rows[index] = framed[index].restore(results, threads)
        return [rows[index] for index in sorted(rows)]


def _as_list(images: ImageSource | Iterable[ImageSource]) -> list[ImageSource]:
    return [images] if isinstance(images, str | os.PathLike | Image.Image) else list(images)
