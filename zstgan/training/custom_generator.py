"""Imports and traces the generator that a config names. Nothing else in zstgan runs a user's code."""

import copy
import importlib.util
import pkgutil
import sys
from typing import cast

import torch

from zstgan.config import Architecture
from zstgan.errors import ZstganError
from zstgan.model.layers import Plan
from zstgan.nets.examples import example_in_styles
from zstgan.nets.families import CustomGenerator, traced_shapes
from zstgan.nets.redrawing import Redrawer
from zstgan.nets.tracing import trace_to_onnx
from zstgan.runtime.backends.expected import Case, Deviation
from zstgan.runtime.backends.onnx_session import OnnxGraph


def import_generator(name: str) -> CustomGenerator:
    file, _, attribute = name.rpartition(":")
    try:
        spec = importlib.util.spec_from_file_location("zstgan_custom_generator", file)
        if spec is None or spec.loader is None:  # It names no Python file.
            return cast(CustomGenerator, pkgutil.resolve_name(name))
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return cast(CustomGenerator, getattr(module, attribute))
    except (ImportError, OSError, AttributeError, ValueError) as error:
        raise ZstganError(f"The generator {name} cannot be imported: {error}") from error


def trace_custom_generator(redrawer: Redrawer, plan: Plan, architecture: Architecture) -> bytes:
    """The `redraw` graph, checked against PyTorch at other shapes."""
    redrawer, rng = copy.deepcopy(redrawer).cpu().eval(), torch.Generator().manual_seed(0)
    styles = torch.randn(8, architecture.style_size, generator=rng)
    shapes, free_axes = traced_shapes(plan, architecture)
    traced, *others = (example_in_styles(architecture, styles, *shape, rng) for shape in shapes)
    try:
        content = trace_to_onnx(redrawer, traced, free_axes, with_weights=True)
        cases = [
            Case({name: x.numpy() for name, x in each.items()}, redrawer(**each).numpy()) for each in others
        ]
        deviation = Deviation.measure(OnnxGraph(content), cases)
    except (RuntimeError, TypeError, ZstganError) as error:
        raise ZstganError(f"The generator {architecture.generator} cannot be traced: {error}") from error
    if not deviation.suits("fp32"):
        raise ZstganError(
            f"The traced graph of {architecture.generator} differs from PyTorch: {deviation}.\n"
            "In eval mode its forward() must not be random, or branch on its inputs' sizes or values."
        )
    return content
