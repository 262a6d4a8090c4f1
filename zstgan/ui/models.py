"""The models in the page's menu: the one that the server was started with, and the built-in ones."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.model.locate import builtin_models, builtin_names
from zstgan.model.vocabulary import part_names
from zstgan.runtime.backends.choice import open_backend
from zstgan.runtime.model_choice import choose_translator, some_images
from zstgan.runtime.translator import Translator

FLOWER = Path(str(distribution("scikit-learn").locate_file("sklearn/datasets/images/flower.jpg")))
BIRD = Path(__file__).with_name("page") / "bird.jpg"


class Models:
    """Translators by the name that `--model` takes. Each is loaded when it is first used."""

    def __init__(self, first: Translator, backend: str, device: str) -> None:
        self.first, self._place = _name_of(first.model), (backend, device)
        self._folders = {_name_of(folder): folder for folder in (first.model, *builtin_models())}
        self._loaded = {self.first: first}
        typed = {"--backend": backend, "--device": device}
        self.options = [word for option in typed.items() if option[1] != "auto" for word in option]
        """The server's options that a shown command must repeat."""
        # A Translator is locked while it downloads its sentence encoder, so sentences get their own.
        self.for_sentences = cache(lambda name: Translator(self[name].model, self[name].backend))

    def __getitem__(self, name: str) -> Translator:
        if (folder := self._folders.get(name)) is None:
            raise ZstganError(f"The page has no model '{name}'.")
        if name not in self._loaded:
            self._loaded[name] = Translator(folder, open_backend(folder, *self._place))
        return self._loaded[name]

    def suiting(self, files: Iterable[Path]) -> str:
        def load(folder: ModelFolder) -> Translator:
            """A run that is newer than the server is not in the menu."""
            return self[name if (name := _name_of(folder)) in self._folders else self.first]

        return _name_of(choose_translator(load, [], some_images(list(files))).model)

    def describe(self) -> dict[str, Any]:
        return {
            name: _describe(each) | {"sample": self._sample(name)} for name, each in self._folders.items()
        }

    def _sample(self, name: str) -> str | None:
        if name in builtin_names():
            return (BIRD if name.startswith("birds") else FLOWER).name
        return next((sample.name for sample in (FLOWER, BIRD) if self[name].would_redraw(sample)), None)


def _name_of(model: ModelFolder) -> str:
    """A command is run beside its photo, which may be anywhere."""
    return model.name if model.name in builtin_names() else str(model.path.absolute())


def _describe(model: ModelFolder) -> dict[str, Any]:
    manifest = model.manifest
    return {
        "classes": manifest.classes,
        "unseen": manifest.split.unseen,
        "parts": part_names(model),
        "takesText": manifest.descriptions is not None and manifest.descriptions.kind == "captions",
        "findsSubjects": manifest.architecture.finds_subjects,
        "keep": manifest.architecture.keep,
    }
