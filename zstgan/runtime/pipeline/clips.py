"""Runs the outputs that come from clips, one frame at a time."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.reporting import Reporter
from zstgan.runtime.pipeline.executor import Task, naming_failure
from zstgan.runtime.pipeline.plan import Output, Stamper, source_checksum_of
from zstgan.runtime.pipeline.specs import along
from zstgan.runtime.settings import Settings
from zstgan.runtime.stream import Stream
from zstgan.runtime.subjects import no_subject
from zstgan.runtime.translator import Translator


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
            try:
                with naming_failure(output.path):
                    _translate(translator, output, settings[output.source], stamper, reporter)
            except ZstganError as error:
                failures[output.source] = error
        yield [output], failures.get(output.source)


def _translate(
    translator: Translator, output: Output, settings: Settings, stamper: Stamper, reporter: Reporter
) -> None:
    from zstgan.io.video.reading import Frame, open_clip
    from zstgan.io.video.writing import write_clip

    source, spec, path = output
    stops = spec.stops or spec.styles
    stream = Stream(translator.framing, translator.styles, stops[0], settings, str(source))
    frames = redrawn = 0
    with (
        open_clip(source) as clip,
        write_clip(
            path,
            clip.converter.layout,
            clip.timing,
            stamp=stamper.stamp(source_checksum_of(source, settings), spec),
            pixel_shape=clip.pixel_shape,
            sound=clip.sound,
        ) as writer,
    ):
        for item in clip:
            if not isinstance(item, Frame):
                writer.add_sound(item)
                continue
            stream.style = along(translator, stops, clip.share_at(item) * (len(stops) - 1))
            pixels = clip.converter.pixels(item.planes)
            planes = clip.converter.merged(item.planes, pixels, stream.translate(pixels))
            writer.add_frame(item._replace(planes=planes))
            frames += 1
            redrawn += bool(stream.subjects) or translator.segmenter is None
            reporter.progress(f"Translating {source.name}", clip.share_at(item), detail=f"frame {frames:,}")
        if not redrawn:
            raise no_subject(translator.model, str(source), settings)
    if redrawn < frames:
        reporter.say(
            f"Frames of {source} with no subject, which are unchanged: {frames - redrawn:,} of {frames:,}"
        )
