"""One run over files."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from zstgan.errors import ZstganError
from zstgan.reporting import SILENT, Reporter
from zstgan.runtime.pipeline.drawings import Drawing
from zstgan.runtime.pipeline.naming import output_names
from zstgan.runtime.pipeline.plan import Stamper, make_plan
from zstgan.runtime.pipeline.record import Record
from zstgan.runtime.pipeline.waves import Waves
from zstgan.runtime.sources import Sources
from zstgan.runtime.translator import Settings, Translator


@dataclass(frozen=True)
class Outcome:
    kept: list[Path]
    """Results that an earlier run had finished."""
    record: Path | None
    written: list[Path] = field(default_factory=list)
    failed: dict[Path, str] = field(default_factory=dict)
    """What went wrong, by source."""


def translate_files(
    translator: Translator,
    sources: Sources,
    drawings: Sequence[Drawing],
    out: Path,
    *,
    settings: Settings = Settings(),  # noqa: B008 (It is frozen.)
    suffix: str | None = None,
    examples: Iterable[Path] = (),
    overwrite: bool = False,
    reporter: Reporter = SILENT,
) -> Outcome:
    """Makes each drawing of each source in `out`, unless it is there already. A bad photo stops no other.

    `suffix` chooses the format, which by default is the photo's. `examples` are further inputs to keep safe.
    """
    if out.exists() and not out.is_dir():
        raise ZstganError(f"{out} is a file. Give a folder for --out.")
    names = dict(zip(sources, output_names(list(sources.values()), suffix), strict=True))
    stamper = Stamper(translator.model, drawings, settings)
    plan = make_plan(names, drawings, out, stamper, examples=examples, overwrite=overwrite)

    record = None
    if any(drawing.folder or drawing.ending for drawing in drawings):
        record = Record(out, translator.model.path, overwrite=overwrite)
        record.add(plan.finished)
        record.remove(plan.pending)
        record.save()  # Now, so that a killed run leaves no row that its new results contradict.

    outcome = Outcome([output.path for output in plan.finished], record.path if record else None)
    done, total = 0, len(plan.pending)
    try:
        with closing(Waves(translator, settings, stamper).run(plan.pending)) as tasks:
            for task, error in tasks:
                if error:
                    outcome.failed[task[0].source] = str(error)
                else:
                    outcome.written.extend(output.path for output in task)
                    if record:
                        record.add(task)
                done += len(task)
                reporter.progress("Translating", done / total, detail=f"{done:,} of {total:,}")
    finally:
        if record:
            record.save()
    return outcome
