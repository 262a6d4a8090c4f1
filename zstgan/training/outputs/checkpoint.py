"""The state from which a run resumes."""

import io
import pickle
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import torch

from zstgan.config import PRESETS, Recipe, amend
from zstgan.errors import ZstganError
from zstgan.io.files import replacing
from zstgan.training.outputs.claim import CHECKPOINT_FILE

CHECKPOINT_VERSION = 4

_CHANGED_IN_EDGE = {
    "architecture": ("instances", "grows"),
    "translate": ("layout_weight", "layout_kept", "colour_weight", "growth"),
}


class Checkpoint(TypedDict):
    version: int
    identity: dict[str, Any]
    """What must stay the same for a command to count as the same run."""
    seconds: float
    stage: str
    positions: dict[str, dict[str, Any]]
    networks: dict[str, Any]
    optimiser: dict[str, Any]
    keeper: NotRequired[dict[str, Any]]
    """The best checkpoint's state, in a fine-tuning run."""


def save_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    buffer = io.BytesIO()  # torch's own file writer would report a full disk as an internal error.
    torch.save(checkpoint, buffer)
    with replacing(folder / CHECKPOINT_FILE) as scratch:
        scratch.write_bytes(buffer.getbuffer())


def read_checkpoint(folder: Path) -> Checkpoint | None:
    path = folder / CHECKPOINT_FILE
    if not path.exists():
        return None
    try:
        checkpoint: Checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise ZstganError(f"{path} is damaged. Train into another `out`.") from error
    if checkpoint["version"] > CHECKPOINT_VERSION:
        raise ZstganError(f"{path} was written by a newer zstgan. Upgrade to resume it.")
    # Settings that are newer than the checkpoint take their defaults, which change nothing.
    identity = checkpoint["identity"]
    identity["settings"] = Recipe.model_validate(identity["settings"]).model_dump(mode="json")
    if checkpoint["version"] < 3:
        networks = checkpoint["networks"]
        for key in [key for key in networks if key.startswith("average_")]:
            networks[key.replace("average_", "ema_", 1)] = networks.pop(key)
    return checkpoint


def without_instances(recipe: Recipe, checkpoint: Checkpoint) -> Recipe:
    """Gives a run that began before `edge` had instances the values that the preset had then.

    A setting that differs from today's preset is the user's, and stays for `check_identity` to compare.
    """
    stored, asked, preset = (
        checkpoint["identity"]["settings"],
        recipe.model_dump(),
        PRESETS["edge"].model_dump(),
    )
    if not recipe.architecture.finds_subjects or stored["architecture"]["instances"]:
        return recipe
    changes = {
        part: {name: stored[part][name] for name in names if asked[part][name] == preset[part][name]}
        for part, names in _CHANGED_IN_EDGE.items()
    }
    return amend(recipe, changes)


def check_identity(folder: Path, checkpoint: Checkpoint, identity: dict[str, Any]) -> None:
    """Raises an error if the checkpoint is of a run with other data, settings or seed."""
    if changed := [key for key, value in checkpoint["identity"].items() if identity.get(key) != value]:
        what = " and ".join(changed).replace("pictures", "images")  # The keys are part of the file format.
        raise ZstganError(f"{folder} holds a run with other {what}. Train into another `out`.")
