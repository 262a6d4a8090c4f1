"""Chooses the torch device, and moves tensors and pixels to it."""

import torch
from torch import Tensor

from zstgan.driver import outdated_driver
from zstgan.errors import ZstganError


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise ZstganError(f"There is no device '{name}'. Choose auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and (advice := outdated_driver("torch", torch.version.cuda)):
        raise ZstganError(advice)
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise ZstganError(f"The device {name} cannot run: torch finds {torch.cuda.device_count()} GPUs here.")
    return torch.device(name)


def upload(tensor: Tensor, device: torch.device) -> Tensor:
    """An asynchronous `tensor.to(device)`. A copy from pageable memory would wait for the GPU."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def signal_of(pixels: Tensor) -> Tensor:
    """`images.to_signal` on the device, so that only a byte of each level has to travel."""
    return pixels.float().permute(0, 3, 1, 2) / 127.5 - 1  # TensorRT can only cast bytes, not move them.


def pixels_of(signal: Tensor) -> Tensor:
    """`images.to_pixels` on the device."""
    return ((signal.permute(0, 2, 3, 1) + 1) * 127.5).round().clamp(0, 255).byte()
