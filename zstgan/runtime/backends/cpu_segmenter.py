"""The segmenter of the backends that have none of their own."""

from zstgan.io.images import to_signal
from zstgan.model.folder import ModelFolder
from zstgan.runtime.backends.protocols import Look


def open_cpu_segmenter(model: ModelFolder) -> Look:
    """On ONNX Runtime, which needs no torch."""
    from zstgan.runtime.backends.graphs import as_look
    from zstgan.runtime.backends.onnx import open_on_cpu
    from zstgan.runtime.backends.weightless import open_weightless

    if model.manifest.exports:
        return as_look(open_on_cpu(model, "finder"))
    segmenter = open_weightless(model, "finder")
    return lambda pixels: segmenter({"picture": to_signal(pixels)})


def backbone_is_at_hand(model: ModelFolder) -> bool:
    """Whether the frozen network of its segmenter loads with no download."""
    from huggingface_hub import try_to_load_from_cache

    architecture = model.manifest.architecture
    if not architecture.finds_subjects or (backbone := architecture.backbone) is None:
        return False
    return isinstance(
        try_to_load_from_cache(backbone.source, "model.safetensors", revision=backbone.revision), str
    )
