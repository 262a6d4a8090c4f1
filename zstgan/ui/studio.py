"""Answers a tab's choices with a `Translator`. One thread at a time may call it."""

import base64
import io
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property, lru_cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import numpy as np
from cachetools import LRUCache
from PIL import Image

from zstgan.errors import NoSubject, ZstganError
from zstgan.io.colour import on_white
from zstgan.io.images import write_image
from zstgan.model.locate import builtin_names
from zstgan.model.style import Style
from zstgan.native import usable_cores
from zstgan.runtime import pipeline
from zstgan.runtime.scene import Photo, Scene
from zstgan.runtime.settings import Settings, as_boxes
from zstgan.runtime.translator import Translator
from zstgan.ui.brush import paint
from zstgan.ui.choices import Choices, Target, Where
from zstgan.ui.command import Command
from zstgan.ui.uploads import MOST_UPLOAD_BYTES, Upload, Uploads

Answer = dict[str, Any]

PREVIEW_SIDE = 1600
MOST_OPEN_PIXELS = 100 * 10**6

_LEAST_COUNTED_PIXELS = 5 * 10**6  # For a small photo's subjects.
_KEPT_STYLES = 64


def sample_photo() -> Path:
    return Path(str(distribution("scikit-learn").locate_file("sklearn/datasets/images/flower.jpg")))


@dataclass
class _OpenPhoto:
    """Kept so that a slider neither decodes the photo nor finds its subjects again."""

    photo: Photo
    last: tuple[Where, Scene] | None = None

    def counted_pixels(self) -> int:
        """One that is larger than the cache has it to itself."""
        width, height = self.photo.size
        return min(max(width * height, _LEAST_COUNTED_PIXELS), MOST_OPEN_PIXELS)


class Studio:
    def __init__(self, translator: Translator, uploads: Uploads, options: list[str] | None = None) -> None:
        """`options` are those of the server that the shown command must repeat."""
        self.uploads, self._translator = uploads, translator
        model = translator.model
        # The command is run beside the photo, which may be anywhere.
        name = model.name if model.name in builtin_names() else str(model.path.absolute())
        self._model_options = ["--model", name, *(options or [])]
        self._threads = usable_cores()
        self._open = LRUCache[Path, _OpenPhoto](MOST_OPEN_PIXELS, _OpenPhoto.counted_pixels)
        self._target_style = lru_cache(_KEPT_STYLES)(self._make_style)

    def model(self) -> Answer:
        translator, manifest = self._translator, self._translator.model.manifest
        return {
            "name": translator.model.name,
            "classes": translator.classes,
            "unseen": manifest.split.unseen,
            "takesText": manifest.descriptions is not None and manifest.descriptions.kind == "captions",
            "findsSubjects": translator.finds_subjects,
            "keep": manifest.architecture.keep,
            "suitsSample": self._suits_sample,
            "mostUploadBytes": MOST_UPLOAD_BYTES,
        }

    def admit(self, upload: Upload) -> Answer:
        photo = self._opened(upload.path).photo
        self.uploads.keep(upload)
        shown = photo.preview(PREVIEW_SIDE, self._threads)
        return {"token": upload.token, "size": photo.size, "image": data_url(on_white(shown), "JPEG")}

    def subjects(self, choices: Choices) -> Answer:
        scene = self._last_scene(choices.photo, choices.where)
        mask = Image.fromarray(scene.crops.mask(self._threads))
        mask.thumbnail((PREVIEW_SIDE, PREVIEW_SIDE), Image.Resampling.BOX)
        return {
            "boxes": [box for box, _ in scene.crops.subjects],
            "mask": data_url(Image.merge("LA", (mask, mask)), "PNG"),
        }

    def preview(self, choices: Choices) -> Answer:
        self._translator.check(choices.settings)
        scene, style = self._last_scene(choices.photo, choices.where), self._style(choices)
        [(_, redrawn)] = self._translator.redraw([(scene, style)], choices.settings, self._threads)
        image = scene.image(redrawn, self._threads, PREVIEW_SIDE)
        sentences = [each.value for each in (choices.target, choices.second) if each and each.kind == "text"]
        return {
            "image": data_url(on_white(image), "JPEG"),
            "command": asdict(self._command(choices)),
            "notes": " ".join(self._translator.styles.reader.read(each).summary for each in sentences),
        }

    def tile(self, choices: Choices) -> Answer:
        """The networks' own image of the largest subject, or of the whole frame."""
        scene = self._last_scene(choices.photo, choices.where)
        job = Scene(scene.photo, scene.crops.only(0)), self._style(choices)
        [(_, redrawn)] = self._translator.redraw([job], choices.settings, self._threads)
        return {"image": data_url(Image.fromarray(redrawn.crops[0, ..., :3]), "JPEG")}

    def result_file(self, choices: Choices) -> bytes:
        """Written by the pipeline of `zstgan-cli translate`, so that the two files are the same."""
        name, photo = Path(self._command(choices).files["result"]), self.uploads.path(choices.photo)
        spec = pipeline.OutputSpec(styles=(self._style(choices),))
        settings = self._settings(self._opened(photo).photo, choices.where, choices.settings)
        with self.uploads.scratch() as folder:
            if isinstance(settings.mask, Image.Image):
                write_image(settings.mask, folder / "mask.png")
                settings = replace(settings, mask=folder / "mask.png")
            outcome = pipeline.translate_files(
                self._translator, {photo: name}, [spec], folder, settings=settings, suffix=name.suffix
            )
            if outcome.failed:
                raise ZstganError(outcome.failed[photo])
            return outcome.written[0].read_bytes()

    def style_file(self, choices: Choices) -> bytes:
        with self.uploads.scratch() as folder:
            self._style(choices).save(folder / "style.json")
            return (folder / "style.json").read_bytes()

    def mask_file(self, choices: Choices) -> bytes:
        photo = self._opened(self.uploads.path(choices.photo)).photo
        with self.uploads.scratch() as folder:
            write_image(self._painted_mask(photo, choices.where), folder / "mask.png")
            return (folder / "mask.png").read_bytes()

    @cached_property
    def _suits_sample(self) -> bool:
        return self._translator.would_redraw(sample_photo())

    def _opened(self, path: Path) -> _OpenPhoto:
        if path not in self._open:
            self._open[path] = _OpenPhoto(Photo.read(path))
        return self._open[path]

    def _last_scene(self, token: str, where: Where) -> Scene:
        opened = self._opened(self.uploads.path(token))
        if opened.last is None or opened.last[0] != where:
            opened.last = where, self._scene(opened.photo, where)
        return opened.last[1]

    def _scene(self, photo: Photo, where: Where) -> Scene:
        settings = self._settings(photo, where, Settings())
        self._translator.check(settings)
        return self._translator.scene(photo, settings, self._threads)

    def _settings(self, photo: Photo, where: Where, sliders: Settings) -> Settings:
        if where.strokes:
            return replace(sliders, mask=self._painted_mask(photo, where), whole=where.whole)
        return replace(sliders, boxes=as_boxes(where.boxes or None), whole=where.whole)

    def _painted_mask(self, photo: Photo, where: Where) -> Image.Image:
        found = np.zeros(photo.pixels.shape[:2], np.uint8)
        with suppress(NoSubject):
            found = self._scene(photo, Where(boxes=where.boxes)).crops.mask(self._threads)
        return paint(Image.fromarray(found), where.strokes)

    def _style(self, choices: Choices) -> Style:
        style = self._target_style(choices.target, choices.where.whole)
        if choices.second is None:
            return style
        return self._translator.blend(
            style, self._target_style(choices.second, choices.where.whole), choices.share
        )

    def _make_style(self, target: Target, whole: bool) -> Style:
        match target.kind:
            case "class":
                return self._translator.style(name=target.value)
            case "text":
                return self._translator.style(text=target.value)
            case "like":
                return self._translator.style(like=self.uploads.path(target.value), whole=whole)

    def _command(self, choices: Choices) -> Command:
        return Command.of(
            choices, self._style(choices), self._model_options, lambda token: self.uploads.path(token).name
        )


def data_url(image: Image.Image, kind: str) -> str:
    encoded = io.BytesIO()
    image.save(encoded, kind, quality=92, subsampling=0, compress_level=1)
    return f"data:{Image.MIME[kind]};base64,{base64.b64encode(encoded.getbuffer()).decode()}"
