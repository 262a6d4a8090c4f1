"""Chooses the model for a job that names none."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from PIL import Image

from zstgan.errors import ZstganError
from zstgan.extras import missing_extra
from zstgan.io.images import files_below, is_image, read_image
from zstgan.io.video import is_clip
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import DEFAULT_MODEL, builtin_for_words, builtin_models, newest_run, open_model
from zstgan.model.style import Style
from zstgan.names import Names
from zstgan.runtime.masks import is_saved_mask
from zstgan.runtime.targets import Target
from zstgan.runtime.translator import Translator

TRIED_IMAGES = 5
_LEAST_SIDE = 512


def choose_translator(
    load: Callable[[ModelFolder], Translator], targets: Sequence[Target], images: Iterable[Image.Image]
) -> Translator:
    """A saved style's model, or the newest in ./runs, or else the built-in one that suits the job.

    That is one with the classes that `targets` name. Of several, the first to find a subject in most of
    `images` is chosen, and the first to be tried is the one whose words the targets use.
    """
    spaces = [Style.load(target["file"]).space for target in targets if "file" in target]
    if spaces or newest_run():
        return load(open_model(style_space=spaces[0] if spaces else None))
    models = [model for model in builtin_models() if model.manifest.architecture.finds_subjects]
    names = [target["name"] for target in targets if "name" in target]
    models = [model for model in models if all(map(Names(model.manifest.classes).find, names))] or models
    words = " ".join(names + [target["text"] for target in targets if "text" in target])
    first = (words and builtin_for_words(words)) or DEFAULT_MODEL
    models.sort(key=lambda model: model.name != first)

    tried, counts = list(images) if len(models) > 1 else [], dict[Translator, int]()
    for model in models:
        translator = load(open_model(model.path))
        counts[translator] = sum(map(translator.would_redraw, tried))
        if not tried or 2 * counts[translator] > len(tried):
            break
    return max(counts, key=counts.__getitem__)


def files_in(places: Iterable[Path]) -> list[Path]:
    """With each folder replaced by its images, or with none by its clips."""
    files: list[Path] = []
    for place in places:
        with suppress(OSError):
            below = list(files_below(place)) if place.is_dir() else [place]
            files += [file for file in below if is_image(file) and not is_saved_mask(file)] or filter(
                is_clip, below
            )
    return files


def some_images(files: Sequence[Path]) -> Iterable[Image.Image]:
    """A few from all over `files`, and of a clip its first frame. A bad file is reported later."""
    for file in files[:: max(len(files) // TRIED_IMAGES, 1)][:TRIED_IMAGES]:
        with suppress(ZstganError, MemoryError):
            if not is_clip(file):
                yield read_image(file, _LEAST_SIDE)
            elif not missing_extra("video", "Video"):
                from zstgan.io.video.reading import first_frame

                yield first_frame(file)
