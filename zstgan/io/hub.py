"""Finds the files of frozen third-party models."""

from pathlib import Path

from zstgan.config import Pretrained
from zstgan.errors import ZstganError


def pretrained_file(model: Pretrained, name: str) -> Path:
    if Path(model.source).is_dir():
        path = Path(model.source, name)
        if not path.is_file():
            raise ZstganError(f"The folder {model.source} has no {name}.")
        return path

    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{model.source.replace('/', '--')}")
    if (cached := repository / f"snapshots/{model.revision}" / name).is_file():
        return cached  # The client takes longer to import than a photo takes to translate.
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(model.source, name, revision=model.revision))
    except Exception as error:  # The hub client raises its transport's own errors too.
        cause = str(error).partition("\n")[0]
        raise ZstganError(
            f"Could not download {name} of {model.source}: {cause}\n"
            "It is needed once. An exported model folder works offline."
        ) from error
