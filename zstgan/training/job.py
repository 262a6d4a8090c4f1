"""A training run's settled arguments."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zstgan.config import Recipe
from zstgan.data.selection import Selection
from zstgan.model.folder import ModelFolder
from zstgan.training.control.ranks import Ranks
from zstgan.training.families import Family


@dataclass(frozen=True)
class Job:
    folder: Path
    recipe: Recipe
    family: Family
    selection: Selection
    seed: int
    ranks: Ranks
    init: ModelFolder | None
    """The model whose weights the run starts from."""
    parent: ModelFolder | None
    """The same model, if the data is of its kind. The run then keeps its style space and its classes."""
    others: Sequence[Path] = ()
    """Photos of other things, for the segmenter to learn from."""
    crops_to_subjects: bool = True
    """False in a trial from scratch, whose segmenter would search hundreds of crops in each photo."""

    @property
    def fine_tunes(self) -> bool:
        """Whether the parent meets new data, and must not forget its own."""
        return self.parent is not None and not self.recipe.continues

    def identity(self) -> dict[str, Any]:
        return {
            "settings": self.recipe.model_dump(mode="json"),
            "seed": self.seed,
            "first weights": self.init and self.init.manifest.files["weights"].sha256,
            **self.selection.identity(),
        }
