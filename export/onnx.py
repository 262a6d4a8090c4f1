"""Networks to ONNX."""

import onnx

from zstgan.export.networks import Network, TracedModule
from zstgan.nets.tracing import trace_to_onnx


def to_onnx(network: Network) -> bytes:
    module = network.module.eval()
    if isinstance(module, TracedModule):
        traced = module.content
    else:
        traced = trace_to_onnx(module, network.examples[0], network.free_axes, with_weights=True)
    model = onnx.load_from_string(traced)
    _only_cast_pixels(model.graph)
    return bytes(model.SerializeToString())


def _only_cast_pixels(graph: onnx.GraphProto) -> None:
    """Shapes are read from the floats, since TensorRT 10 lists no uint8 input for `Shape`."""
    for cast in [node for node in graph.node if node.op_type == "Cast" and node.input[0] == "pixels"]:
        for node in graph.node:
            if node.op_type == "Shape" and node.input[0] == "pixels":
                node.input[0] = cast.output[0]
        graph.node.sort(key=lambda node: node != cast)
