"""Traces a network into a graph of standard operators."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from zstgan import ops

OPSET = 18

FreeAxes = Mapping[str, Mapping[int, str]]
"""Beside the batch, for the inputs and the `output` that have any."""

PLANE_AXES = {2: "height", 3: "width"}
PIXEL_AXES = {1: "height", 2: "width"}
COARSE_AXES = {2: "rows", 3: "columns"}
SEGMENTER_AXES = {"picture": PLANE_AXES, "output": COARSE_AXES}


@contextmanager
def tracing() -> Iterator[None]:
    """A context for tracing: reference ops, no gradients, and no deprecation warnings."""
    with ops.reference_ops(), torch.no_grad(), warnings.catch_warnings(action="ignore"):
        yield


def trace_to_onnx(
    module: nn.Module, inputs: Mapping[str, Tensor], free_axes: FreeAxes, *, with_weights: bool = False
) -> bytes:
    """Returns the ONNX graph. Unless `with_weights`, each weight is an input, named as in the state dict."""
    file = io.BytesIO()
    with tracing():
        torch.onnx.export(
            module,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes={name: {0: "batch", **free_axes.get(name, {})} for name in [*inputs, "output"]},
            opset_version=OPSET,
            export_params=with_weights,
            do_constant_folding=with_weights,
            keep_initializers_as_inputs=not with_weights,  # Or weights that happen to be equal are merged.
            dynamo=False,  # The tracer takes a tenth of the time.
        )
    return file.getvalue()
