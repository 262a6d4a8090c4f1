"""Imports and traces the generator that a config names. Nothing else in zstgan runs a user's code."""

import copy
import importlib.util
import pkgutil
import sys
from typing import Any

import torch
from torch import nn

from zstgan.config import Architecture
from zstgan.errors import ZstganError
from zstgan.model.layers import Plan
from zstgan.nets.examples import example_in_styles
from zstgan.nets.redrawing import as_redrawer
from zstgan.nets.sketch import SKETCH_CHANNELS
from zstgan.nets.tracing import PIXEL_AXES, trace_to_onnx
from zstgan.runtime.backends.expected import Case, Deviation
from zstgan.runtime.backends.onnx_session import OnnxGraph


def build_custom_generator(architecture: Architecture, plan: Plan) -> nn.Module | None:
    if (name := architecture.generator) is None:
        return None
    try:
        build = _import(name)
    except (ImportError, OSError, AttributeError, ValueError) as error:
        raise ZstganError(f"The generator {name} cannot be imported: {error}") from error
    module: nn.Module = build(architecture, SKETCH_CHANNELS if plan.sketched else 3, 4 if plan.masked else 3)
    return module


def _import(name: str) -> Any:
    file, _, attribute = name.rpartition(":")
    spec = importlib.util.spec_from_file_location("zstgan_custom_generator", file)
    if spec is None or spec.loader is None:  # It names no Python file.
        return pkgutil.resolve_name(name)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return getattr(module, attribute)


def trace_custom_generator(networks: nn.Module, architecture: Architecture) -> bytes:
    """The `redraw` graph of E_i and G, checked against PyTorch at another batch size and frame size."""
    redrawer = as_redrawer(*copy.deepcopy(networks).cpu().children())
    size, rng = architecture.size, torch.Generator().manual_seed(0)
    styles = torch.randn(8, architecture.style_size, generator=rng)
    other_sides = (size, size) if architecture.finds_subjects else (size + 32, size + 64)
    traced = example_in_styles(architecture, styles, 2, size, size, rng)
    other = example_in_styles(architecture, styles, 3, *other_sides, rng)
    free_axes = {} if architecture.finds_subjects else {"pixels": PIXEL_AXES, "output": PIXEL_AXES}
    try:
        content = trace_to_onnx(redrawer, traced, free_axes, with_weights=True)
        case = Case({name: x.numpy() for name, x in other.items()}, redrawer(**other).numpy())
        deviation = Deviation.measure(OnnxGraph(content), [case])
    except (RuntimeError, TypeError, ZstganError) as error:
        raise ZstganError(f"The generator {architecture.generator} cannot be traced: {error}") from error
    if not deviation.suits("fp32"):
        raise ZstganError(
            f"The traced graph of {architecture.generator} differs from PyTorch: {deviation}.\n"
            "In eval mode its forward() must not be random, or branch on its inputs' sizes or values."
        )
    return content
