"""Networks to ONNX."""

import io

import torch

from zstgan.export.networks import Network, tracing

OPSET = 18


def to_onnx(network: Network) -> bytes:
    inputs, file = network.examples[0], io.BytesIO()
    with tracing():
        torch.onnx.export(
            network.module,
            tuple(inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=["output"],
            dynamic_axes={
                name: {0: "batch", **network.free_axes.get(name, {})} for name in [*inputs, "output"]
            },
            opset_version=OPSET,
            dynamo=False,  # The tracer takes a twentieth of the time, and the result is checked either way.
        )
    return file.getvalue()
