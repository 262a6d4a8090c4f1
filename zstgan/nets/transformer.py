"""The feature network: a frozen, pretrained timm vision transformer. Only training needs it."""

import copy
import json
from collections.abc import Sequence
from functools import cache
from typing import Any, cast

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Pretrained
from zstgan.errors import ZstganError
from zstgan.io.hub import pretrained_file
from zstgan.ops import FrozenTransformerBlock


def transformer_width(model: Pretrained) -> int:
    return int(_without_weights(model)[0].embed_dim)


@cache
def _without_weights(model: Pretrained) -> tuple[Any, dict[str, Any]]:
    """The network on the meta device, and its config. Cached: building takes longer than loading."""
    import timm
    from timm.models.vision_transformer import VisionTransformer

    config = json.loads(pretrained_file(model, "config.json").read_bytes())
    with torch.device("meta"):
        network = timm.create_model(config["architecture"], num_classes=config["num_classes"])
    if not isinstance(network, VisionTransformer):
        raise ZstganError(f"{model.source} cannot be the `guide`: it is no timm vision transformer.")
    return network, config


class Transformer(nn.Module):
    """Images of any size, from -1 to 1, to maps of patch features."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Pretrained, side: int, depths: Sequence[float]) -> None:
        """Images are resized to `side`. `depths` choose the blocks whose outputs are returned."""
        super().__init__()
        network, config = copy.deepcopy(_without_weights(model))
        weights = safetensors.torch.load_file(pretrained_file(model, "model.safetensors"))
        network.to_empty(device="cpu").load_state_dict(weights)
        network.set_input_size((side, side))
        self._read_blocks = sorted(max(1, round(depth * len(network.blocks))) - 1 for depth in depths)
        network.blocks = nn.Sequential(*map(fused_block, network.eval().blocks[: self._read_blocks[-1] + 1]))
        network.patch_embed.proj = _PatchProjection(network.patch_embed.proj)
        self.network: Any = network.requires_grad_(False)
        self.side = side
        mean, deviation = (
            torch.tensor(config["pretrained_cfg"][key]).view(3, 1, 1) for key in ("mean", "std")
        )
        self.register_buffer("mean", 2 * mean - 1)
        self.register_buffer("deviation", 2 * deviation)

    def forward(self, images: Tensor) -> list[Tensor]:
        if images.shape[2] != self.side:
            images = F.interpolate(images, self.side, mode="bilinear", antialias=True)
        standard = (images - self.mean) / self.deviation
        device, norm = images.device.type, self.network.norm
        rounds = self.mean.dtype == torch.bfloat16 or torch.is_autocast_enabled(device)
        with torch.autocast(device, torch.bfloat16, rounds):
            streams = self.network.forward_intermediates(
                standard, self._read_blocks, stop_early=True, output_fmt="NLC", intermediates_only=True
            )
        scale, shift = norm.weight.float(), norm.bias.float()
        features = [F.layer_norm(x.float(), scale.shape, scale, shift, norm.eps) for x in streams]
        return [x.unflatten(1, self.network.patch_embed.grid_size).permute(0, 3, 1, 2) for x in features]


class _PatchProjection(nn.Module):
    """A convolution whose stride is its kernel, as a matrix product. Its backward is several times faster."""

    def __init__(self, convolution: nn.Conv2d) -> None:
        super().__init__()
        self.side, self.bias = convolution.kernel_size[0], convolution.bias
        self.weight = nn.Parameter(convolution.weight.permute(0, 2, 3, 1).flatten(1))

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = (length // self.side for length in x.shape[2:])
        x = x[:, :, : rows * self.side, : columns * self.side]
        patches = x.unflatten(3, (columns, -1)).unflatten(2, (rows, -1)).permute(0, 2, 4, 3, 5, 1).flatten(3)
        return F.linear(patches, self.weight, self.bias).permute(0, 3, 1, 2)


@torch.no_grad()
def fused_block(block: Any) -> nn.Module:
    """timm's block as the fused op, if that computes the same."""
    attention = block.attn
    for name, layer in (("ls1", attention.proj), ("ls2", block.mlp.fc2)):
        gamma = getattr(getattr(block, name), "gamma", None)  # LayerScale
        if gamma is not None and layer.bias is not None:
            layer.weight *= gamma[:, None]
            layer.bias *= gamma
            setattr(block, name, nn.Identity())
    layers = (attention.qkv, attention.proj, block.mlp.fc1, block.mlp.fc2)
    norms = (block.norm1, block.norm2)
    plain = all(getattr(part, "bias", None) is not None for part in (*layers, *norms))
    if plain and layers[2].out_features == layers[3].in_features:
        fused = FrozenTransformerBlock(norms, *layers, heads=attention.num_heads)
        probe = torch.randn(1, 4, layers[0].in_features, generator=torch.Generator().manual_seed(0))
        if torch.allclose(fused.reference(probe), block(probe), rtol=1e-4, atol=1e-4):
            return fused
    return cast(nn.Module, block)
