"""Finds the photos and clips that a user means."""

import mimetypes
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.extras import missing_extra
from zstgan.io import images as image_files
from zstgan.io.formats import READ_KINDS, why_unread
from zstgan.io.images import files_below, is_image, unread_images_note
from zstgan.io.video import is_clip
from zstgan.names import some_of
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.masks import is_saved_mask

Sources = dict[Path, Path]
"""Each photo or clip, and its place relative to the output folder."""


def read_stamp(path: Path) -> str | None:
    """Of an image or a clip. None if it is no result."""
    if not is_clip(path):
        return image_files.read_stamp(path)
    from zstgan.io.video import container

    return container.read_stamp(path)[0]


def find_photos(
    folder: Path, out: Path | None = None, reporter: Reporter = SILENT, *, clips: bool = False
) -> list[Path]:
    """The images in `folder` and below. Earlier results are passed over, unless it holds nothing else.

    Saved masks are always passed over. With `clips`, those are listed too.
    """
    if not folder.is_dir():
        raise ZstganError(f"There is no folder {folder}.")
    files = list(files_below(folder))
    if note := unread_images_note(folder, files):
        reporter.say(note)
    images = [path for path in files if is_image(path) and not is_saved_mask(path)]
    images += _clips_among(files, folder, reporter, wanted=clips)
    photos = [path for path in images if not read_stamp(path)]
    if not photos and out is not None:
        real_out = out.resolve()
        images = [path for path in images if not path.resolve().is_relative_to(real_out)]
    if not (found := photos or images):
        raise ZstganError(f"There are no photos in {folder}. A photo is {READ_KINDS}.")
    if passed_over := len(images) - len(found):
        reporter.say(f"Earlier results in {folder}, which are passed over: {passed_over:,}")
    return found


def _clips_among(files: list[Path], folder: Path, reporter: Reporter, *, wanted: bool) -> list[Path]:
    """Names all else that looks like media."""

    def skip(paths: list[Path], reason: str) -> None:
        if paths:
            names = some_of((str(path.relative_to(folder)) for path in paths), 10)
            reporter.say(f"Skipped {names} in {folder}. {reason}")

    clips, others = list[Path](), list[Path]()
    for path in files:
        if is_clip(path):
            clips.append(path)
        elif not is_image(path) and not why_unread(path.suffix):
            media_type = mimetypes.guess_type(f"a{path.suffix}")[0] or ""
            others += [path] if media_type.startswith(("image", "video", "audio")) else []
    skip(others, "They hold no image or video that zstgan reads.")
    if reason := missing_extra("video", "Video") if wanted else "Only photos are used here.":
        skip(clips, reason)
        return []
    return clips


def folder_sources(
    folder: Path, out: Path, reporter: Reporter = SILENT, *, masks: Path | None = None, clips: bool = False
) -> Sources:
    """`masks` is a file or a folder whose images are no photos, even if it lies in `folder`."""
    photos = find_photos(folder, out, reporter, clips=clips)
    if masks is not None and not folder.resolve().is_relative_to(real_masks := masks.resolve()):
        photos = [path for path in photos if not path.resolve().is_relative_to(real_masks)]
    depth = len(folder.parts)
    return {path: Path(*path.parts[depth:]) for path in photos}


def listed_sources(images: Sequence[Path]) -> Sources:
    """Photos of one name keep the folders that tell them apart."""
    for path in images:
        if path.is_dir():
            raise ZstganError(f"{path} is a folder. Give it with `folder_sources`.")
    typed = {path.parent.resolve() / path.name: path for path in images}
    uses = Counter(path.name for path in typed)
    namesakes = [path for path in typed if uses[path.name] > 1]
    shared = os.path.commonpath(namesakes) if namesakes else ""
    return {
        path: real.relative_to(shared if uses[real.name] > 1 else real.parent) for real, path in typed.items()
    }
