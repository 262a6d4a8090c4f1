"""ONNX graphs to TensorRT engines. The precision is the graph's own."""

from typing import Any

from zstgan.errors import ZstganError
from zstgan.export.turing import without_fp32_matrix_products
from zstgan.model.manifest import Engine, Manifest
from zstgan.native import core
from zstgan.runtime.backends.backend import GPU_GRAPHS
from zstgan.runtime.backends.tensorrt_install import TensorRT
from zstgan.runtime.settings import BATCH_SIZE

LEAST_MAX_SIZE = 128
MOST_MAX_SIZE = 4096

_LONGEST_SCAN = 4
"""The segmenter's longest input side, in multiples of the crop size, as in csrc/segment/segmenter.h."""


def plan_engines(tensorrt: TensorRT, manifest: Manifest, max_size: int | None) -> Engine:
    size, stride = manifest.architecture.size, manifest.plan.stride
    least = _LONGEST_SCAN * size if manifest.architecture.finds_subjects else max(size, LEAST_MAX_SIZE)
    if max_size is None:
        max_size = max(least, min(4 * size, 2048))
    if not least <= max_size <= MOST_MAX_SIZE:
        raise ZstganError(f"`max_size` must be from {least} to {MOST_MAX_SIZE} for this model.")
    max_size += -max_size % stride
    # An engine sets memory aside for its largest input, so larger images get smaller batches.
    side = size if manifest.architecture.finds_subjects else max_size
    return tensorrt.describe(min(max(core.MOST_BATCH_PIXELS // side**2, 1), BATCH_SIZE), max_size)


def to_tensorrt(name: str, graph: bytes, tensorrt: TensorRT, engine: Engine, manifest: Manifest) -> bytes:
    """Builds a serialised engine for the selected GPU. TensorRT's own tools can load it."""
    api, for_turing = tensorrt.api, tensorrt.is_rtx and not tensorrt.is_portable
    builder = api.Builder(tensorrt.logger)
    network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = api.OnnxParser(network, tensorrt.logger)
    if not parser.parse(without_fp32_matrix_products(graph) if for_turing else graph):
        raise ZstganError(f"{engine.runtime} cannot read the graph: {parser.get_error(0).desc()}")

    config = builder.create_builder_config()
    config.clear_flag(api.BuilderFlag.TF32)  # TF32 is no more precise than fp16.
    if for_turing:
        config.num_compute_capabilities = 1
        config.set_compute_capability(api.ComputeCapability.SM75, 0)
    profile = builder.create_optimization_profile()
    for index in range(network.num_inputs):
        tensor = network.get_input(index)
        profile.set_shape(tensor.name, *_shape_range(name, tensor, engine, manifest))
    config.add_optimization_profile(profile)

    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise ZstganError(f"{engine.runtime} could not build the engine; its own message is above.")
    return bytes(plan)


def _shape_range(graph: str, tensor: Any, engine: Engine, manifest: Manifest) -> list[list[int]]:
    """The minimum, optimal and maximum shapes. The `GPU_GRAPHS` are tuned for full batches."""
    stride = manifest.plan.stride
    scale = stride if tensor.name == "content" else 1
    least = stride if graph == "finder" else 2 * stride
    most = min(engine.max_batch, core.MOST_SEGMENTER_BATCH) if graph == "finder" else engine.max_batch
    usual = most if graph in GPU_GRAPHS else 1
    extents = [(1, least), (usual, manifest.architecture.size), (most, engine.max_size)]
    return [
        [batch, *(side // scale if fixed < 0 else fixed for fixed in tuple(tensor.shape)[1:])]
        for batch, side in extents
    ]
