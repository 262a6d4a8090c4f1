"""Chooses the torch device, and moves tensors to it."""

import torch

from zstgan.errors import ZstganError


def choose_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdecimal():
        raise ZstganError(f"There is no device '{name}'. Choose auto, cpu, cuda or cuda:N.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise ZstganError(f"The device {name} cannot run: torch finds {torch.cuda.device_count()} GPUs here.")
    return torch.device(name)


def upload(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """`tensor.to(device)` without the wait: a copy from pageable memory first lets the GPU run dry."""
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor
