"""Answers a tab's choices with a `Translator`."""

from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any

from cachetools import LRUCache, cached
from PIL import Image
from pydantic import PositiveInt

from zstgan.errors import NoSubject, ZstganError
from zstgan.extras import require_extra
from zstgan.io.images import Original, data_url
from zstgan.io.video import is_clip
from zstgan.model.style import Style
from zstgan.model.vocabulary import part_names
from zstgan.native import usable_cores
from zstgan.runtime.scene import Photo, Scene
from zstgan.runtime.settings import Settings
from zstgan.ui.choices import Choices, Marks, Target
from zstgan.ui.command import Commands
from zstgan.ui.layers import Layer, find_layers
from zstgan.ui.models import Models
from zstgan.ui.uploads import MOST_UPLOAD_BYTES, Uploads

Answer = dict[str, Any]

MOST_OPEN_PIXELS = 100 * 10**6

_LEAST_COUNTED_PIXELS = 5 * 10**6  # For a small photo's subjects.
_KEPT_STYLES = 64


class _OpenPhoto:
    """A decoded photo and its subjects, cached so that a slider does not repeat that work."""

    def __init__(self, path: Path) -> None:
        if is_clip(path):
            require_extra("video", "Video")
            from zstgan.io.video.reading import first_frame

            self.photo = Photo(str(path), Original.read(first_frame(path)))
        else:
            self.photo = Photo.read(path)
        self.layers = lru_cache(1)(partial(find_layers, self.photo))
        self.last_scene: tuple[object, Scene] | None = None

    def counted_pixels(self) -> int:
        """Its size in the cache. A photo that is larger than the cache counts as filling it."""
        width, height = self.photo.size
        return min(max(width * height, _LEAST_COUNTED_PIXELS), MOST_OPEN_PIXELS)


class Studio:
    def __init__(self, models: Models, uploads: Uploads, *, follows: bool) -> None:
        """With `follows`, the model follows the photo until the user sets it."""
        self.models, self.uploads, self._follows = models, uploads, follows
        self._threads = usable_cores()
        open_photos = LRUCache[Any, _OpenPhoto](MOST_OPEN_PIXELS, _OpenPhoto.counted_pixels)
        self._open = cached(open_photos, lock=Lock())(lambda path: _OpenPhoto(path))
        self._target_style = lru_cache(_KEPT_STYLES)(self._make_style)

    def setup(self) -> Answer:
        return {
            "models": self.models.describe(),
            "first": self.models.first,
            "follows": self._follows,
            "mostUploadBytes": MOST_UPLOAD_BYTES,
        }

    def photo(self, photo: str, side: PositiveInt) -> Answer:
        opened = self._opened(photo).photo
        image = data_url(opened.preview(side, self._threads))
        return {"image": image, "size": opened.size, "isClip": is_clip(self.uploads.path(photo))}

    def model(self, photos: list[str]) -> Answer:
        return {"model": self.models.suiting(map(self.uploads.path, photos))}

    def target(self, model: str, target: Target, whole: bool = False) -> Answer:
        """Refuses one that cannot be drawn, and says how a sentence is read."""
        self._target_style(model, target, whole)
        if target.kind != "text":
            return {}
        return {"note": self.models.for_sentences(model).styles.reader.read(target.value).summary}

    def subjects(self, model: str, photo: str, marks: Marks) -> Answer:
        translator, found = self.models[model], []
        with suppress(NoSubject):
            found = [subject for layer in self._layers(model, photo, marks) for subject in layer.subjects]
        style = translator.style(name=translator.classes[0])
        weights = {
            name: translator.styles.bound(style, Settings(parts=(name,))).parts
            for name in part_names(translator.model)
        }
        return {
            "subjects": [
                {"point": each.point(), "path": each.path(), "parts": each.part_paths(weights)}
                for each in found
            ]
        }

    def preview(self, choices: Choices, side: PositiveInt) -> Answer:
        translator, style, runs = self.models[choices.model], self.style(choices), self.runs(choices)
        scene = self._first_scene(choices, runs[0])
        [(_, redrawn)] = translator.redraw([(scene, style)], runs[0], self._threads)
        for settings in runs[1:]:
            scene = translator.scene(Photo.read(scene.image(redrawn, self._threads)), settings, self._threads)
            [(_, redrawn)] = translator.redraw([(scene, style)], settings, self._threads)
        image = data_url(scene.image(redrawn, self._threads, side))
        return {"image": image, "keep": style.keep, "commands": asdict(self.commands(choices))}

    def tile(self, model: str, photo: str, marks: Marks, subject: int, name: str) -> Answer:
        """The networks' own image of one subject, or of the whole frame, as a class."""
        translator, layers = self.models[model], self._layers(model, photo, marks)
        scenes = [each.scene for layer in layers for each in layer.subjects] or [layers[0].scene]
        job = scenes[subject % len(scenes)], translator.style(name=name)
        [(_, redrawn)] = translator.redraw([job], Settings(), self._threads)
        return {"image": data_url(Image.fromarray(redrawn.crops[0, ..., :3]))}

    def runs(self, choices: Choices) -> list[Settings]:
        """The settings of each run of `translate` that the result takes."""
        layers = self._layers(choices.model, choices.photo, choices.marks)
        runs = [choices.applied_to(run) for layer in layers if (run := layer.without(choices.left_out))]
        if not runs:
            raise ZstganError("Nothing is chosen to redraw. Click a subject under `at`, or use `mask`.")
        self.models[choices.model].check(runs[0])
        return runs

    def style(self, choices: Choices) -> Style:
        """The chosen target or blend, with the `keep` that the page shows."""
        style = self._target_style(choices.model, choices.target, choices.marks.whole)
        if choices.second:
            second = self._target_style(choices.model, choices.second, choices.marks.whole)
            style = self.models[choices.model].blend(style, second, choices.share)
        return style if choices.keep is None else replace(style, keep=choices.keep)

    def commands(self, choices: Choices) -> Commands:
        runs, style = self.runs(choices), self.style(choices)
        return Commands.of(choices, runs, style, self.models.options, self.uploads.path)

    def _opened(self, token: str) -> _OpenPhoto:
        return self._open(self.uploads.path(token))

    def _layers(self, model: str, photo: str, marks: Marks) -> list[Layer]:
        return self._opened(photo).layers(self.models[model], marks)

    def _first_scene(self, choices: Choices, settings: Settings) -> Scene:
        opened, key = self._opened(choices.photo), (choices.model, choices.marks, choices.left_out)
        if not settings.points:
            layers = self._layers(choices.model, choices.photo, choices.marks)
            return layers[0 if settings.mask is None else -1].scene
        if opened.last_scene is None or opened.last_scene[0] != key:
            opened.last_scene = key, self.models[choices.model].scene(opened.photo, settings, self._threads)
        return opened.last_scene[1]

    def _make_style(self, model: str, target: Target, whole: bool) -> Style:
        match target.kind:
            case "class":
                return self.models[model].style(name=target.value)
            case "colour" | "text":
                return self.models.for_sentences(model).style(text=target.value)
            case "like":
                return self.models[model].style(like=self.uploads.path(target.value), whole=whole)
