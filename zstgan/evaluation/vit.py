"""The judge's network: a ViT-B/16 (Dosovitskiy et al., 2021) in Hugging Face's layout, on the fused block."""

import safetensors.torch
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from zstgan.config import Pretrained
from zstgan.io.hub import pretrained_file
from zstgan.ops import FrozenTransformerBlock

_DEPTH = 12
_HEADS = 12
_PATCH = 16
_TRAINED_GRID = 14
_EPSILON = 1e-12

Weights = dict[str, Tensor]


class VisionTransformer(nn.Module):
    """Squares of one `side`, from -1 to 1, to the class token that its ImageNet classifier reads."""

    def __init__(self, model: Pretrained, side: int) -> None:
        super().__init__()
        stored = safetensors.torch.load_file(pretrained_file(model, "model.safetensors"))
        positions = stored["vit.embeddings.position_embeddings"]
        grid = positions[:, 1:].mT.unflatten(2, (_TRAINED_GRID, _TRAINED_GRID))
        self._positions = F.interpolate(grid, side // _PATCH, mode="bicubic").flatten(2).mT
        self._class_token = stored["vit.embeddings.cls_token"] + positions[:, :1]
        self.embed = _linear(stored, "vit.embeddings.patch_embeddings.projection")
        self.blocks = nn.Sequential(*(_block(stored, f"vit.encoder.layer.{at}") for at in range(_DEPTH)))
        self.norm = _norm(stored, "vit.layernorm")

    def forward(self, images: Tensor) -> Tensor:
        patches = self.embed(F.unfold(images, _PATCH, stride=_PATCH).mT) + self._positions
        tokens = torch.cat([self._class_token.expand(len(patches), -1, -1), patches], dim=1)
        features: Tensor = self.norm(self.blocks(tokens)[:, 0])
        return features


def _block(stored: Weights, name: str) -> FrozenTransformerBlock:
    return FrozenTransformerBlock(
        (_norm(stored, f"{name}.layernorm_before"), _norm(stored, f"{name}.layernorm_after")),
        _linear(stored, *(f"{name}.attention.attention.{part}" for part in ("query", "key", "value"))),
        _linear(stored, f"{name}.attention.output.dense"),
        _linear(stored, f"{name}.intermediate.dense"),
        _linear(stored, f"{name}.output.dense"),
        heads=_HEADS,
    )


def _linear(stored: Weights, *names: str) -> nn.Linear:
    """The layers of these names, side by side."""
    weight, bias = (torch.cat([stored[f"{name}.{kind}"] for name in names]) for kind in ("weight", "bias"))
    layer = nn.Linear(weight[0].numel(), len(weight), device="meta")
    layer.load_state_dict({"weight": weight.flatten(1), "bias": bias}, assign=True)
    return layer


def _norm(stored: Weights, name: str) -> nn.LayerNorm:
    layer = nn.LayerNorm(len(stored[f"{name}.bias"]), _EPSILON)
    layer.load_state_dict({kind: stored[f"{name}.{kind}"] for kind in ("weight", "bias")})
    return layer
