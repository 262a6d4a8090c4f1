"""The options that say which part of a data set to use. `train` and `info` share them."""

from typing import Annotated, Literal

from typer import Option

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
