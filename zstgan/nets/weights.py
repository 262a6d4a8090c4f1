"""Saves torch networks into a model folder's weights, and loads them from it."""

from collections.abc import Mapping
from typing import TypeVar

import safetensors.torch
import torch
from torch import nn

from zstgan.errors import ZstganError
from zstgan.model.folder import ModelFolder
from zstgan.nets.attribute import AttributeEncoder
from zstgan.nets.families import build_redrawer, build_visual_encoder
from zstgan.nets.redrawing import PixelSegmenter, Redrawer
from zstgan.nets.segmenter import Segmenter

Network = TypeVar("Network", bound=nn.Module)


def serialise(networks: Mapping[str, nn.Module], *, in_half: bool = False) -> bytes:
    """The weights as safetensors. `in_half` leaves vectors in fp32, as some hold wide-ranging statistics."""
    state = nn.ModuleDict(networks).state_dict()
    state = {key: x.half() if in_half and x.dim() > 1 else x for key, x in state.items()}
    # safetensors refuses tied weights, so each is cloned.
    return safetensors.torch.save({key: x.cpu().contiguous().clone() for key, x in state.items()})


def load_redrawer(model: ModelFolder) -> Redrawer:
    if model.manifest.architecture.generator is not None:
        raise ZstganError(f"{model.path} has a custom generator, which runs only as its ONNX graph.")
    redrawer = build_redrawer(model.manifest.plan, model.manifest.architecture)
    for name, network in redrawer.named_children():
        _for_inference(network, model, name)
    return redrawer.eval()


def load_pixel_segmenter(model: ModelFolder) -> nn.Module:
    return PixelSegmenter(load_segmenter(model)).eval()


def load_segmenter(model: ModelFolder) -> Segmenter:
    return _for_inference(Segmenter(model.manifest.architecture), model, "finder")


def load_visual_encoder(model: ModelFolder) -> nn.Module:
    return _for_inference(build_visual_encoder(model.manifest.architecture), model, "visual_encoder")


def load_attribute_encoder(model: ModelFolder) -> AttributeEncoder:
    if model.manifest.descriptions is None:
        raise ZstganError(f"{model.path} was trained without descriptions, so it has no attribute encoder.")
    encoder = AttributeEncoder(model.manifest.architecture, model.manifest.descriptions.size)
    return _for_inference(encoder, model, "attribute_encoder")


def _for_inference(network: Network, model: ModelFolder, name: str) -> Network:
    fill(network, model, name)
    return network.eval().requires_grad_(False)


def fill(network: nn.Module, model: ModelFolder, name: str, *, may_grow: bool = False) -> None:
    """Loads the model's weights. With `may_grow`, layers that it lacks stay, and extra outputs are zeroed."""
    stored = safetensors.torch.load_file(model.file("weights"))
    prefix = f"{name}."
    state = {key.removeprefix(prefix): stored[key] for key in stored if key.startswith(prefix)}
    for key, own in network.state_dict().items() if may_grow else ():
        given = state.setdefault(key, own)
        if given.shape[1:] == own.shape[1:] and len(given) < len(own):
            state[key] = torch.cat([given, given.new_zeros(len(own) - len(given), *own.shape[1:])])
    try:
        network.load_state_dict(state)
    except RuntimeError as error:
        raise ZstganError(f"The weights of {name} in {model.path} do not match its manifest.") from error
