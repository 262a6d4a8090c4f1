"""Hands a model folder and a backend to the C++ Translator."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from zstgan.model.folder import ModelFolder
from zstgan.model.vocabulary import colour_names, native_vocabulary
from zstgan.native import core, usable_cores
from zstgan.runtime.backends.backend import Backend
from zstgan.runtime.backends.forking import never_freed_in_children

if TYPE_CHECKING:
    from zstgan.text import SentenceEncoder


def bind(model: ModelFolder, backend: Backend) -> "core.Translator":
    return core.Translator(
        manifest=model.manifest.model_dump(),
        class_styles=np.stack(list(model.class_styles.values())),
        read_vocabulary=partial(native_vocabulary, model),
        read_colours=colour_names,
        read_weights=model.weights,
        open_text_encoder=partial(_open_text_encoder, model),
        backend=backend,
        cores=usable_cores(),
    )


def _open_text_encoder(model: ModelFolder) -> "SentenceEncoder":
    from zstgan.text import SentenceEncoder  # Other targets need not wait for ONNX Runtime.

    if model.has("text/graph"):
        encoder = SentenceEncoder(model.file("text/graph"), model.file("text/tokenizer"))
    else:
        encoder = SentenceEncoder.load(model.manifest.architecture.sentence_encoder)
    return never_freed_in_children(encoder)
