"""Networks to ONNX."""

from zstgan.export.networks import Network
from zstgan.nets.tracing import trace_to_onnx


def to_onnx(network: Network) -> bytes:
    return trace_to_onnx(network.module, network.examples[0], network.free_axes)
