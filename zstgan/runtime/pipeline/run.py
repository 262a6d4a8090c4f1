"""One run over files."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.extras import require_extra
from zstgan.io.video import is_clip
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.masks import mask_in_folder, read_mask, saved_mask_names
from zstgan.runtime.pipeline.clips import incomplete_clips, moves, run_clips
from zstgan.runtime.pipeline.executor import Ending, Task, run_photos
from zstgan.runtime.pipeline.folder import check_writable, claim
from zstgan.runtime.pipeline.measures import Measures, measure_file
from zstgan.runtime.pipeline.naming import output_names
from zstgan.runtime.pipeline.plan import Output, Stamper, make_plan
from zstgan.runtime.pipeline.ranks import Ranks
from zstgan.runtime.pipeline.record import Record
from zstgan.runtime.pipeline.specs import OutputSpec
from zstgan.runtime.settings import Settings
from zstgan.runtime.sources import Sources
from zstgan.runtime.translator import Translator


@dataclass(frozen=True)
class Outcome:
    kept: list[Path]
    """Results that an earlier run had finished."""
    record: Path | None
    written: list[Path] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)
    """What went wrong, by source. A photo with no subject is among them, and a clip translated in part."""
    masks: list[Path] = field(default_factory=list)
    """The saved masks, of this run or an earlier one."""

    def note(self, outputs: Iterable[Output], results: list[Path]) -> None:
        for output in outputs:
            (self.masks if output.spec.layout == "mask" else results).append(output.path)


def translate_files(
    translator: Translator,
    sources: Sources,
    specs: Sequence[OutputSpec],
    out: Path,
    *,
    settings: Settings = Settings(),  # noqa: B008 (It is frozen.)
    suffix: str | None = None,
    examples: Iterable[Path] = (),
    save_masks: bool = False,
    overwrite: bool = False,
    reporter: Reporter = SILENT,
    ranks: Ranks = Ranks(),  # noqa: B008 (It is frozen.)
) -> Outcome:
    """Makes each spec's file of each source in `out`, unless it is there. A bad photo stops no other.

    `suffix` chooses the format, which by default is the source's. `examples` are further inputs to keep safe.
    The mask of `settings` may be a folder that mirrors the sources. Several `ranks` share the sources.
    """
    translator.check(settings, saves_masks=save_masks)
    own_settings, failed = _settings_by_source(sources, settings)
    outputs = [
        each for each in _outputs(sources, specs, out, suffix, save_masks) if each.source not in failed
    ]
    clip_sources = set(filter(is_clip, sources))
    if any(is_clip(output.path) for output in outputs):
        require_extra("video", "Video")
    if any(output.spec.layout == "sheet" and output.source in clip_sources for output in outputs):
        raise ZstganError("A clip needs a target, such as `name` or `text`. Only a photo gets a sheet.")
    if save_masks and clip_sources:
        reporter.say("Masks are saved for photos, and not for clips.")
    stamper = Stamper(translator, {output.spec for output in outputs}, settings)
    masks = [Path(each.mask) for each in own_settings.values() if isinstance(each.mask, str | os.PathLike)]

    with ExitStack() as cleanup:
        record = None

        def prepare() -> set[Path]:
            """Returns the files that are still to be written."""
            nonlocal record
            cleanup.enter_context(claim(out, reporter))
            inputs = [*sources, *examples, *masks]
            plan = make_plan(outputs, own_settings, stamper, inputs=inputs, overwrite=overwrite)
            check_writable(output.path.parent for output in plan.pending)
            if any(spec.is_recorded for spec in specs):
                check_writable([out])
                record = Record(out, translator.model.path, overwrite=overwrite)
                for output in filterfalse(record.has, plan.finished):  # A killed run loses rows.
                    own = replace(own_settings[output.source])
                    record.add(
                        {output: Measures() if moves(output) else measure_file(translator, output, own)}
                    )
                record.remove(plan.pending)
                record.save()  # Now, so that a killed run leaves no row that its new results contradict.
                cleanup.callback(record.save)
                cleanup.callback(
                    lambda: record.add({x: written[x.path] for x in outputs if x.path in written})
                )
            return {output.path for output in plan.pending}

        written: dict[Path, Measures] = {}
        pending = ranks.lead(prepare)
        to_do = [output for output in outputs if output.path in pending]
        own = set(list(dict.fromkeys(output.source for output in to_do))[ranks.rank :: ranks.count])
        share, causes = [output for output in to_do if output.source in own], dict[Path, str]()
        with closing(_run(translator, share, own_settings, stamper, reporter)) as tasks:
            for task, ending in tasks:
                written |= {output.path: measures for output, measures in ending.written.items()}
                if ending.cause:
                    causes[task[0].source] = ending.cause
        for their_files, their_causes in ranks.gather((written, causes)):
            written |= their_files
            causes |= their_causes

        outcome = Outcome([], record.path if record else None, failed=failed | causes)
        outcome.note((output for output in outputs if output.path not in pending), outcome.kept)
        outcome.note((output for output in outputs if output.path in written), outcome.written)
        outcome.failed.update(incomplete_clips([each for each in outputs if each.source not in failed]))
    return outcome


def _run(
    translator: Translator,
    outputs: list[Output],
    settings: Mapping[Path, Settings],
    stamper: Stamper,
    reporter: Reporter,
) -> Generator[tuple[Task, Ending]]:
    """Photos first, and then clips. Yields each task as it ends."""
    photos, clips, done = list[Output](), list[Output](), 0
    for output in outputs:
        (clips if moves(output) else photos).append(output)
    with closing(run_photos(translator, photos, settings, stamper)) as tasks:
        for task, ending in tasks:
            yield task, ending
            done += len(task)
            reporter.progress("Translating", done / len(photos), detail=f"{done:,} of {len(photos):,}")
    for task, error in run_clips(translator, clips, settings, stamper, reporter):
        yield task, Ending({}, str(error)) if error else Ending(dict.fromkeys(task, Measures()), None)


def _settings_by_source(sources: Sources, settings: Settings) -> tuple[dict[Path, Settings], dict[Path, str]]:
    """Each with its own mask; and what to say of those that a folder of masks has none for."""
    if not (isinstance(settings.mask, str | os.PathLike) and (folder := Path(settings.mask)).is_dir()):
        if settings.mask is not None:
            read_mask(settings.mask)  # Reports a bad one once, and not for each photo.
        return dict.fromkeys(sources, settings), {}
    # A single result's place is the name that it was given, and its mask may have either.
    masks = {
        source: mask_in_folder(folder, place, source)
        or mask_in_folder(folder, place.with_name(source.name), source)
        for source, place in sources.items()
    }
    if not any(masks.values()):
        wanted = folder / next(iter(sources.values()), Path("a")).with_suffix(".png")
        raise ZstganError(
            f"There are no masks for these photos in {folder}. Name each as its photo: {wanted}"
        )
    failed = {
        source: f"There is no mask for {source} in {folder}." for source in sources if not masks[source]
    }
    return {source: replace(settings, mask=mask) for source, mask in masks.items() if mask}, failed


def _outputs(
    sources: Sources, specs: Sequence[OutputSpec], out: Path, suffix: str | None, save_masks: bool
) -> Iterator[Output]:
    """Every folder of results has one mask for each photo."""
    mask = OutputSpec(styles=(), layout="mask")
    folders = dict.fromkeys(spec.folder for spec in specs if save_masks)
    places = {spec: out / spec.folder for spec in specs}
    animated = all(spec.layout == "animation" for spec in specs)
    photos = {source: place for source, place in sources.items() if save_masks and not is_clip(source)}
    mask_names = dict(zip(photos, saved_mask_names(list(photos.values())), strict=True))
    for source, name in zip(
        sources, output_names(list(sources.values()), suffix, animated=animated, sources=sources), strict=True
    ):
        for spec in specs:
            own_name = name.with_stem(name.stem + spec.ending) if spec.ending else name
            yield Output(source, spec, places[spec] / own_name)
        if source in photos:
            yield from (Output(source, mask, out / folder / mask_names[source]) for folder in folders)
