"""ONNX graphs to TensorRT engines. The precision is the graph's own."""

from typing import Any

from zstgan.errors import ZstganError
from zstgan.model.manifest import Engine, Manifest
from zstgan.runtime.backends.tensorrt_install import TensorRT

LEAST_MAX_SIZE = 128
MOST_MAX_SIZE = 4096

_LONGEST_SCAN = 4
"""The longest side that a finder is shown, in sides of a square, as in csrc/subjects/look.h."""
_MOST_BATCH = 8
_BATCH_PIXELS = _MOST_BATCH * 512 * 512
"""An engine sets memory aside for its largest input, so larger pictures get smaller batches."""


def plan_engines(tensorrt: TensorRT, manifest: Manifest, max_size: int | None) -> Engine:
    size, stride = manifest.architecture.size, manifest.plan.stride
    least = _LONGEST_SCAN * size if manifest.architecture.finds_subjects else max(size, LEAST_MAX_SIZE)
    if max_size is None:
        max_size = max(least, min(4 * size, 2048))
    if not least <= max_size <= MOST_MAX_SIZE:
        raise ZstganError(f"`max_size` must be from {least} to {MOST_MAX_SIZE} for this model.")
    max_size += -max_size % stride
    return tensorrt.describe(min(max(_BATCH_PIXELS // max_size**2, 1), _MOST_BATCH), max_size)


def to_tensorrt(graph: bytes, tensorrt: TensorRT, engine: Engine, manifest: Manifest) -> bytes:
    """A plain plan, as TensorRT's own tools take it."""
    api = tensorrt.api
    if tensorrt.gpu is not None:
        tensorrt.gpu.select()
    builder = api.Builder(tensorrt.logger)
    network = builder.create_network(1 << int(api.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = api.OnnxParser(network, tensorrt.logger)
    if not parser.parse(graph):
        raise ZstganError(f"{engine.runtime} cannot read the graph: {parser.get_error(0).desc()}")

    config = builder.create_builder_config()
    config.clear_flag(api.BuilderFlag.TF32)  # It has only fp16's digits.
    if tensorrt.is_rtx and not tensorrt.is_portable:
        config.num_compute_capabilities = 1
        config.set_compute_capability(api.ComputeCapability.CURRENT, 0)
    profile = builder.create_optimization_profile()
    for index in range(network.num_inputs):
        tensor = network.get_input(index)
        profile.set_shape(tensor.name, *_shape_range(tensor, engine, manifest))
    config.add_optimization_profile(profile)

    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise ZstganError(f"{engine.runtime} could not build the engine; its own message is above.")
    return bytes(plan)


def _shape_range(tensor: Any, engine: Engine, manifest: Manifest) -> list[list[int]]:
    """The least, the usual and the largest shape."""
    stride = manifest.plan.stride
    scale = stride if tensor.name == "content" else 1
    least = stride if manifest.architecture.finds_subjects else 2 * stride
    extents = [(1, least), (1, manifest.architecture.size), (engine.max_batch, engine.max_size)]
    return [
        [batch, *(side // scale if fixed < 0 else fixed for fixed in tuple(tensor.shape)[1:])]
        for batch, side in extents
    ]
