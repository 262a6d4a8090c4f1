"""Graphs to ONNX."""

import logging
import warnings

import torch
from torch.export import Dim

from zstgan import ops
from zstgan.export.graphs import Graph

OPSET = 18


def to_onnx(graph: Graph) -> bytes:
    batch, rows, columns = Dim("batch"), Dim("rows", min=2), Dim("columns", min=2)
    shapes: list[dict[int, Dim]] = []
    for name in graph.inputs:
        stride = graph.strides.get(name)
        plane = {} if stride is None else {2: stride * rows, 3: stride * columns}
        shapes.append({0: batch, **plane})
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with ops.reference_ops(), warnings.catch_warnings(action="ignore"):  # They concern torch's internals.
        program = torch.onnx.export(
            graph.network,
            tuple(graph.inputs.values()),
            input_names=list(graph.inputs),
            output_names=[graph.output],
            dynamic_shapes=shapes,
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    for node in program.model.graph:
        node.metadata_props.clear()  # Stack traces, with the paths of the machine that exported.
    return bytes(program.model_proto.SerializeToString())
