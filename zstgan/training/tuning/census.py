"""Says in which images of a data set a model finds no subject, before anything is added or trained."""

from functools import cache

from PIL import Image

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import spread
from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.reporting import Reporter
from zstgan.runtime.model_choice import TRIED_IMAGES, choose_translator
from zstgan.runtime.translator import Translator

_LEAST_SIDE = 256
_SAMPLE = 32


def report_subjects(catalogue: Catalogue, model: ModelName, reporter: Reporter) -> None:
    """With no `model`, the one that would be chosen to translate these images."""
    named = None if model is None else open_model(model)
    try:
        sample = map(_image_of, spread(catalogue.items, TRIED_IMAGES))
        translator = _load(named) if named else choose_translator(_load, [], sample)
        if translator.model.manifest.architecture.finds_subjects:
            _report(catalogue, translator, reporter)
    except ZstganError as error:  # Training from scratch does not need this model.
        reporter.say(f"The images were not searched for subjects. {error}")


def _load(model: ModelFolder) -> Translator:
    return Translator.load(model.path)


def _image_of(item: Item) -> Image.Image:
    return item.images.read(item.name, _LEAST_SIDE)


def _report(catalogue: Catalogue, translator: Translator, reporter: Reporter) -> None:
    shows_subject = cache(lambda item: translator.would_redraw(_image_of(item)))
    finds, items = f"The model {translator.model.name} finds a subject in", catalogue.items
    sample = spread(items, _SAMPLE)
    if 2 * (found := sum(map(shows_subject, sample))) < len(sample):
        reporter.say(
            f"{finds} {found} of {len(sample)} images tried. They are of another kind: train on them."
        )
        return
    for done, item in enumerate(items, 1):
        if not shows_subject(item):
            reporter.say(f"No subject in {item.name}")
        reporter.progress("Looking for subjects", done / len(items))
    for name, members in catalogue.by_class.items():
        if not any(map(shows_subject, members)):
            reporter.say(f"No subject in any image of '{name}', so `steps=0` would leave that class out.")
    reporter.say(f"{finds} {sum(map(shows_subject, items)):,} of {len(items):,} images.")
