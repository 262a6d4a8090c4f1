"""Runs the outputs that come from clips and animations, one frame at a time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

from zstgan.errors import ZstganError, warn_of_losses
from zstgan.io.animations import ANIMATED_FORMATS, is_animation, read_animation, write_animation
from zstgan.io.images import Pixels
from zstgan.io.video import CONTAINERS, is_clip
from zstgan.reporting import Reporter
from zstgan.runtime.pipeline.executor import Task, naming_failure
from zstgan.runtime.pipeline.plan import Output, Stamper, source_checksum_of
from zstgan.runtime.pipeline.specs import along
from zstgan.runtime.scene import no_subject, note_unsure_frame
from zstgan.runtime.settings import Settings
from zstgan.runtime.stream import Stream
from zstgan.runtime.translator import Translator


def moves(output: Output) -> bool:
    """Whether it is made of all its source's frames."""
    can_move = (
        output.spec.layout in ("picture", "animation") and output.path.suffix.lower() in ANIMATED_FORMATS
    )
    return is_clip(output.source) or (can_move and is_animation(output.source))


def run_clips(
    translator: Translator,
    outputs: Sequence[Output],
    settings: Mapping[Path, Settings],
    stamper: Stamper,
    reporter: Reporter,
) -> Iterator[tuple[Task, ZstganError | None]]:
    """Yields each output as it ends, with its error if it failed. `settings` are by source."""
    failures: dict[Path, ZstganError] = {}
    for output in outputs:
        if output.source not in failures:
            own = settings[output.source]
            translate = _translate_clip if is_clip(output.source) else _translate_animation
            try:
                with naming_failure(output.path):
                    translate(output, _Frames(translator, output, own, reporter), stamper)
            except ZstganError as error:
                failures[output.source] = error
        yield [output], failures.get(output.source)


def incomplete_clips(outputs: Sequence[Output]) -> dict[Path, str]:
    """What to say of each source that was damaged. Its result holds that, so a rerun says it too."""
    problems = {}
    for source, _, path in outputs:
        if is_clip(source):
            from zstgan.io.video.container import read_stamp

            if damage := read_stamp(path)[1]:
                problems[source] = f"Only part of {source} is translated, in {path}: {damage}."
    return problems


class _Frames:
    """Translates the frames of one output, and counts those with no subject."""

    def __init__(
        self, translator: Translator, output: Output, settings: Settings, reporter: Reporter
    ) -> None:
        self._translator, self._source = translator, output.source
        self.settings, self.reporter = settings, reporter
        self._stops = output.spec.stops or output.spec.styles
        self._stream = Stream(translator.styles, self._stops[0], settings, str(output.source))
        self._count = self._unchanged = 0

    def translate(self, pixels: Pixels, share: float) -> Pixels:
        """`share` runs from 0 at the first frame to 1 at the last."""
        self._stream.style = along(self._translator, self._stops, share * (len(self._stops) - 1))
        result = self._stream.translate(pixels)
        if self.settings.whole and not self._count:
            size = pixels.shape[1], pixels.shape[0]
            note_unsure_frame(self._translator.model, str(self._source), size, self._stream.subjects)
        self._count += 1
        self._unchanged += not self._stream.subjects and self._translator.finds_subjects
        self.reporter.progress(f"Translating {self._source.name}", share, detail=f"frame {self._count:,}")
        return result

    def finish(self) -> None:
        if self._unchanged == self._count:
            raise no_subject(self._translator.model, str(self._source), self.settings)
        if self._unchanged:
            counts = f"{self._unchanged:,} of {self._count:,}"
            self.reporter.say(f"Frames of {self._source} with no subject, which are unchanged: {counts}")


def _translate_clip(output: Output, frames: _Frames, stamper: Stamper) -> None:
    from zstgan.io.video.reading import Frame, open_clip
    from zstgan.io.video.writing import write_clip

    source, spec, path = output
    progress = partial(frames.reporter.progress, f"Reading {source.name}")
    with open_clip(source, CONTAINERS[path.suffix.lower()], progress) as clip:
        converter, stamp = clip.converter, stamper.stamp(source_checksum_of(source, frames.settings), spec)
        with write_clip(path, converter.layout, clip.timing, stamp=stamp, source=clip) as writer:
            assert writer.tracks
            warn_of_losses(source, clip.losses() + writer.tracks.losses)
            for item in clip:
                if isinstance(item, Frame):
                    pixels = converter.pixels(item.planes)
                    redrawn = frames.translate(pixels, clip.share_at(item))
                    writer.add_frame(item._replace(planes=converter.merged(item.planes, pixels, redrawn)))
                else:
                    writer.tracks.add(item)
            frames.finish()


def _translate_animation(output: Output, frames: _Frames, stamper: Stamper) -> None:
    source, spec, path = output
    originals, milliseconds, plays = read_animation(source)
    starts = list(accumulate((max(each, 1) for each in milliseconds[:-1]), initial=0.0))
    results = []
    for original, start in zip(originals, starts, strict=True):
        redrawn = frames.translate(original.pixels, start / max(starts[-1], 1))
        results.append((original.preview if path.suffix.lower() == ".gif" else original.result)(redrawn))
    frames.finish()
    write_animation(
        results, milliseconds, path, stamper.stamp(source_checksum_of(source, frames.settings), spec), plays
    )
