"""TensorRT-RTX has no fp32 matrix product on Turing, so each becomes a multiplication and a sum.

All of them are small, and fp16 would cost the style encoders too much precision.
"""

from collections.abc import Iterator

import onnx
from onnx import NodeProto, TensorProto
from onnx.helper import get_attribute_value, make_node


def without_fp32_matrix_products(content: bytes) -> bytes:
    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(content))
    graph = model.graph
    types = {value.name: value.type.tensor_type.elem_type for value in (*graph.value_info, *graph.output)}
    nodes: list[NodeProto] = []
    for node in graph.node:
        is_product = node.op_type in ("MatMul", "Gemm") and types[node.output[0]] == TensorProto.FLOAT
        nodes += _spelled_out(node) if is_product else [node]
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer))
    return bytes(model.SerializeToString())


def _spelled_out(product: NodeProto) -> Iterator[NodeProto]:
    """[..., M, K, 1] times [..., 1, K, N], summed over K. A Gemm is torch's linear layer."""
    (left, right, *bias), [result] = product.input, product.output
    settings = {attribute.name: get_attribute_value(attribute) for attribute in product.attribute}
    own = f"{result}/"
    if settings.get("transB"):
        yield make_node("Transpose", [right], [right := f"{own}transposed"], perm=[1, 0])
    for axis in (-1, -2, -3):
        yield make_node("Constant", [], [f"{own}{axis}"], value_ints=[axis])
    yield make_node("Unsqueeze", [left, f"{own}-1"], [f"{own}left"])
    yield make_node("Unsqueeze", [right, f"{own}-3"], [f"{own}right"])
    yield make_node("Mul", [f"{own}left", f"{own}right"], [f"{own}terms"])
    yield make_node("ReduceSum", [f"{own}terms", f"{own}-2"], [f"{own}sum"], keepdims=0)
    yield make_node("Add" if bias else "Identity", [f"{own}sum", *bias], [result])
