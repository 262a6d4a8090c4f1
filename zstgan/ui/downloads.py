"""Writes what a tab saves. Results come from the pipeline of `translate`, so they equal the command's."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

from PIL import Image

from zstgan.errors import ZstganError, ZstganWarning
from zstgan.io.files import fingerprint
from zstgan.io.images import write_image
from zstgan.reporting import Reporter
from zstgan.runtime import pipeline
from zstgan.ui.choices import Choices
from zstgan.ui.command import style_name
from zstgan.ui.studio import Studio
from zstgan.ui.uploads import Forgotten


class Cancelled(Exception):
    """The tab no longer waits for the download."""


class Download(Reporter):
    def __init__(self, studio: Studio, folder: Path) -> None:
        self._studio, self._folder = studio, folder
        self._done, self._count = 0, 1
        self.notes: list[str] = []
        self.status = {"task": "Translating", "share": 0.0}
        self.is_cancelled = False

    def say(self, message: str) -> None:
        self.notes.append(message)

    def progress(
        self, task: str, fraction: float, *, seconds_left: float | None = None, detail: str = ""
    ) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.status = {"task": task, "share": (self._done + fraction) / self._count}

    def write(self, kind: Literal["result", "style", "mask"], first: Choices, others: list[Choices]) -> Path:
        """The results of several photos come as a zip."""
        if kind == "style":
            style = self._studio.style(first)
            style.save(path := self._folder / style_name(style))
            return path
        if kind == "mask":
            return self._mask(first)
        return self._zip([first, *others]) if others else self._result(first)

    def _mask(self, choices: Choices) -> Path:
        if not isinstance(mask := self._studio.runs(choices)[-1].mask, Image.Image):
            raise ZstganError("There are no strokes to save.")
        write_image(mask, path := self._folder / self._studio.commands(choices).inputs["mask"])
        return path

    def _result(self, choices: Choices) -> Path:
        studio = self._studio
        source = photo = studio.uploads.path(choices.photo)
        translator = studio.models[choices.model]
        specs = [pipeline.OutputSpec(styles=(studio.style(choices),))]
        for run, name in zip(studio.runs(choices), map(Path, studio.commands(choices).results), strict=True):
            settings = run if run.mask is None else replace(run, mask=self._mask(choices))
            with warnings.catch_warnings(record=True, action="always", category=ZstganWarning) as warned:
                outcome = pipeline.translate_files(
                    translator,
                    {source: name},
                    specs,
                    self._folder,
                    settings=settings,
                    suffix=name.suffix,
                    reporter=self,
                )
            # Warnings are global, so those that name no file of this download are another tab's.
            said = (str(each.message) for each in warned or [])
            self.notes += [each for each in said if str(photo) in each or str(self._folder) in each]
            if not (written := outcome.written + outcome.kept):
                raise ZstganError(outcome.failed[source])
            self.notes += outcome.failed.values()  # A clip that breaks off.
            source = written[0]
        return source

    def _zip(self, batch: list[Choices]) -> Path:
        self._count = len(batch)
        with ZipFile(path := self._folder / f"translated-{fingerprint(batch)[:4]}.zip", "w") as archive:
            for self._done, choices in enumerate(batch):
                self.progress("Translating", 0)
                try:
                    archive.write(result := self._result(choices), result.name)
                except Forgotten:
                    raise
                except ZstganError as error:
                    self.say(str(error))
            if not archive.namelist():
                raise ZstganError(self.notes[0])
        return path
