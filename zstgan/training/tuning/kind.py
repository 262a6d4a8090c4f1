"""Checks whether a data set shows a model's kind of subject, and in which images."""

from collections import Counter
from collections.abc import Iterable, Iterator

from PIL.Image import Image

from zstgan.data.catalogue import Catalogue, Item
from zstgan.data.descriptions import spread
from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import ModelName, open_model
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.backends.native import open_native
from zstgan.runtime.model_choice import TRIED_IMAGES, choose_translator
from zstgan.runtime.translator import Translator

_SAMPLE = 32
_LEAST_SIDE = 256


def on_cpu(model: ModelFolder) -> Translator:
    return Translator(model, open_native(model))


def readable(items: Iterable[Item], size: int, reporter: Reporter = SILENT) -> Iterator[tuple[Item, Image]]:
    for item in items:
        try:
            yield item, item.images.read(item.name, size)
        except (ZstganError, OSError):
            reporter.say(f"Skipped {item.name}: it cannot be read.")


def why_another_kind(translator: Translator, catalogue: Catalogue) -> str | None:
    """The reason, if the segmenter finds no subject in most of a sample. None for a model without one."""
    sample = readable(spread(catalogue.items, _SAMPLE), translator.model.manifest.architecture.size)
    found = [translator.would_redraw(photo) for _, photo in sample]
    if 2 * sum(found) >= len(found):
        return None
    return f"{translator.model.name} finds its kind of subject in {sum(found)} of {len(found)} images tried"


def report_subjects(catalogue: Catalogue, model: ModelName, reporter: Reporter) -> None:
    """Names the images with no subject. With no `model`, it uses the one that `translate` would choose."""
    named = None if model is None else open_model(model)
    try:
        sample = (photo for _, photo in readable(spread(catalogue.items, TRIED_IMAGES), _LEAST_SIDE))
        translator = on_cpu(named) if named else choose_translator(on_cpu, [], sample)
        if reason := why_another_kind(translator, catalogue):
            reporter.say(f"The model {reason}. They are of another kind: train on them.")
        elif translator.finds_subjects:
            _report_each_image(catalogue, translator, reporter)
    except ZstganError as error:  # Training from scratch does not need this model.
        reporter.say(f"The images were not searched for subjects. {error}")


def _report_each_image(catalogue: Catalogue, translator: Translator, reporter: Reporter) -> None:
    items, found = catalogue.items, Counter[str]()
    for done, (item, photo) in enumerate(readable(items, _LEAST_SIDE), 1):
        if translator.would_redraw(photo):
            found[item.class_name] += 1
        else:
            reporter.say(f"No subject in {item.name}")
        reporter.progress("Looking for subjects", done / len(items))
    for name in (name for name in catalogue.by_class if not found[name]):
        reporter.say(f"No subject in any image of '{name}', so `steps=0` would leave that class out.")
    name = translator.model.name
    reporter.say(f"The model {name} finds a subject in {found.total():,} of {len(items):,} images.")
