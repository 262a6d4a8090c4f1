"""How often a model would redraw a photo that does not show its kind of subject."""

from collections.abc import Sequence
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.evaluation.figures import share_of
from zstgan.evaluation.metrics import OtherPhotos
from zstgan.io.images import read_image
from zstgan.reporting import Reporter
from zstgan.runtime.settings import Settings
from zstgan.runtime.translator import Translator


def score_others(
    translator: Translator, folder: Path, paths: Sequence[Path], reporter: Reporter
) -> OtherPhotos:
    """`paths` lie in `folder`. A model with no segmenter redraws them all."""
    translator.check(Settings())  # The segmenter's own failure is no fault of a photo.
    redrawn = {}
    for done, path in enumerate(paths, 1):
        try:
            photo = read_image(path)
            redrawn[path] = translator.would_redraw(photo)
        except ZstganError as error:
            reporter.say(f"Skipped {path.name}. {error}")
        reporter.progress("Looking at other photos", done / len(paths))
    # A name may hold bytes that are no text, which JSON cannot.
    names = [str(path.relative_to(folder)).encode(errors="replace").decode() for path in redrawn]
    return OtherPhotos(
        photos=len(redrawn),
        redrawn=share_of(list(redrawn.values()), names),
        redrawn_photos=tuple(
            name for name, is_redrawn in zip(names, redrawn.values(), strict=True) if is_redrawn
        ),
    )
