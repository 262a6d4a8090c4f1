"""`zstgan-cli bench`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from zstgan.cli import options
from zstgan.cli.terminal import Terminal
from zstgan.errors import ZstganError
from zstgan.io.files import replacing
from zstgan.model.locate import open_model
from zstgan.runtime.settings import BATCH_SIZE


def bench(
    model: options.Model = None,
    json: Annotated[Path | None, Option(help="Also write the figures to this file.")] = None,
    device: options.Device = "auto",
    size: options.Size = None,
    batch_size: Annotated[int, Option(min=1, max=256, help="Timed as well as single images.")] = BATCH_SIZE,
    seconds: Annotated[float, Option(min=0, max=600, help="For each backend and batch size.")] = 2.0,
    photos: Annotated[int, Option(min=0, help="How many JPEGs are timed from file to file.")] = 64,
    backend: Annotated[
        list[str] | None,
        Option(help="Only this one; repeatable. torch.compile is the baseline, which a GPU gets by default."),
    ] = None,
) -> None:
    """Check each backend against PyTorch, then time it."""
    from zstgan.runtime.bench.run import bench as measure

    folder = open_model(model)
    with Terminal() as terminal:
        terminal.say(f"Model {folder.path}, {', '.join(backend or ['every backend'])}, device {device}")
        result = measure(
            folder,
            terminal,
            device=device,
            size=size,
            batch_size=batch_size,
            seconds=seconds,
            photos=photos,
            backends=backend,
        )
        terminal.say(f"{result.size} x {result.size}, threads {result.threads}, {result.instruction_set}")
        terminal.say(f"{'Host to host':26}batch  images/s  median ms    p95 ms  peak MB  levels off")
        for row in result.measurements:
            for timing in row.timings:
                terminal.say(
                    f"{f'{row.backend} {row.device} {row.precision}':26}{timing.batch_size:5}"
                    f"{timing.pictures_per_second:12.1f}{timing.median_ms:11.2f}{timing.p95_ms:10.2f}"
                    f"{row.peak_megabytes:9.0f}{row.levels_from_torch:12}"
                )
        if rows := [row for row in result.measurements if row.files_per_second is not None]:
            how = ", as with --whole" if result.whole else ""
            terminal.say(f"File to file, in images/s, on {result.photos:,} JPEGs of mixed sizes{how}")
            for row in rows:
                terminal.say(
                    f"{f'{row.backend} {row.device} {row.precision}':31}{row.files_per_second:12.1f}"
                )
        segmenters = [f"{row.backend} {row.finder_ms:.2f}" for row in result.measurements if row.finder_ms]
        if segmenters:
            terminal.say(f"The segmenter on one crop, median ms: {', '.join(segmenters)}")
        for name, reason in result.unavailable.items():
            terminal.say(f"Not run, {name}: {reason}")
        if json:
            with replacing(json) as scratch:
                scratch.write_text(result.model_dump_json(indent=1) + "\n", encoding="utf-8")
            terminal.say(f"The figures are in {json}")
    wrong = [f"{row.backend} by {row.levels_from_torch}" for row in result.measurements if not row.correct]
    if wrong:
        raise ZstganError(f"Not timed, since they differ from PyTorch, in grey levels: {', '.join(wrong)}.")
