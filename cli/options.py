"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from zstgan.runtime.backends.choice import BACKENDS

Split = Annotated[str | None, Option(help="Which of CUB's splits: stackgan (the default) or xlsa17.")]
Unseen = Annotated[
    list[str] | None,
    Option(
        help="Classes to keep out of training: names with commas between them, a file of names, or none. "
        "By default the data set's own, else a seeded fifth."
    ),
]
Descriptions = Annotated[
    Literal["captions", "attributes", "embeddings", "none"] | None,
    Option(help="Which to learn from, if there are several."),
]


def _as_typed(words: list[str] | None) -> list[str]:
    """In an ASCII locale, other letters arrive as the bytes of their UTF-8."""
    return [word.encode(errors="surrogateescape").decode(errors="replace") for word in words or []]


ClipFormat = Literal["mp4", "mov", "mkv", "webm"]

Model = Annotated[
    str | None,
    Option(help="A model folder or a built-in name. By default the newest in ./runs, else one that fits."),
]
Backend = Annotated[str, Option(help=f"One of: {', '.join(BACKENDS)}.")]
Device = Annotated[str, Option(help="auto, cpu, cuda or cuda:N.")]
Seed = Annotated[int | None, Option(min=0, help="Picks one of the styles that fit a description.")]

Like = Annotated[list[Path] | None, Option(help="Target: an example image, or a folder of them.")]
Text = Annotated[
    list[str] | None,
    Option(help='Target: a sentence, which may name a class: "a blue sunflower".', callback=_as_typed),
]
Attributes = Annotated[list[Path] | None, Option(help="Target: a table with one row of attribute values.")]
Class = Annotated[
    list[str] | None, Option("--class", help="Target: one of the model's classes.", callback=_as_typed)
]
StyleFile = Annotated[list[Path] | None, Option("--style", help="Target: a file from `zstgan-cli style`.")]

Batch = Annotated[Path | None, Option(help="A folder of images and clips, with its subfolders.")]
Size = Annotated[
    int | None,
    Option(min=32, max=2048, help="The short side at which a model with no segmenter runs."),
]
Strength = Annotated[float, Option(min=0, max=1, help="From 0, the photo itself, to 1, the target.")]
BatchSize = Annotated[int, Option(min=1, help="Images, or subjects, that a GPU takes at once.")]
Box = Annotated[
    list[str] | None,
    Option(metavar="X,Y,W,H", help="Where to look for a subject, in pixels from the top left. Repeatable."),
]
Mask = Annotated[
    Path | None,
    Option(help="An image that is white where to redraw, or a folder of them that mirrors --batch."),
]
Whole = Annotated[
    bool, Option("--whole", help="Run on the whole frame of each image and example, of any kind.")
]
At = Annotated[
    list[str] | None, Option(metavar="X,Y", help="Redraw only the subject under this point. Repeatable.")
]
Part = Annotated[
    list[str] | None,
    Option(metavar="NAME", help="Redraw only this part, which `info` lists. Repeatable.", callback=_as_typed),
]
Keep = Annotated[
    float | None,
    Option(min=0, max=1, help="How much of a subject's own markings stays. By default, the target's choice."),
]
SaveMasks = Annotated[bool, Option("--save-masks", help="Write each result's mask beside it, for --mask.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace files that differ from this run's results.")]
