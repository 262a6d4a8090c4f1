"""A frozen, pretrained timm network that gives features at strides 4, 8, 16 and 32."""

import json
from itertools import pairwise
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from zstgan.config import Pretrained
from zstgan.errors import ZstganError
from zstgan.io.hub import pretrained_file

STRIDES = [4, 8, 16, 32]


class PublishedBackbone(nn.Module):
    """The unfolded timm network, whose weights keep the names that they have on the hub."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Pretrained) -> None:
        super().__init__()
        import timm  # Takes seconds, which only users of the visual encoder should pay.

        config = json.loads(pretrained_file(model, "config.json").read_bytes())
        network = timm.create_model(config["architecture"], features_only=True, out_indices=(1, 2, 3, 4))
        weights = safetensors.torch.load_file(pretrained_file(model, "model.safetensors"))
        missing = network.load_state_dict(weights, strict=False).missing_keys  # The classifier is left over.
        stages = network.feature_info
        if missing or stages.reduction() != STRIDES:  # type: ignore[union-attr, operator]
            raise ZstganError(f"{model.source} is not a convolutional timm model with strides {STRIDES}.")
        self.channels: list[int] = stages.channels()  # type: ignore[union-attr, operator]
        self.pretrained, self.network = model, network.eval()

        # The pretrained statistics are for images from 0 to 1.
        mean, deviation = (
            torch.tensor(config["pretrained_cfg"][key]).view(3, 1, 1) for key in ("mean", "std")
        )
        self.register_buffer("mean", 2 * mean - 1, persistent=False)
        self.register_buffer("deviation", 2 * deviation, persistent=False)

    def train(self, mode: bool = True) -> Self:
        return super().train(False)

    def forward(self, image: Tensor) -> list[Tensor]:
        standard = ((image - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        return list(self.network(standard))


class Backbone(PublishedBackbone):
    """The backbone with its batch norms folded. Its weights are constants: neither trained nor saved."""

    def __init__(self, model: Pretrained) -> None:
        super().__init__(model)
        network, probe = self.network, torch.linspace(-1, 1, 3 * 32 * 32).view(1, 3, 32, 32)
        with torch.no_grad():
            expected = network(probe)[-1]
            fold_batch_norms(network)
            if not torch.allclose(network(probe)[-1], expected, rtol=1e-2, atol=1e-2):
                raise ZstganError(f"{model.source} cannot be a backbone: its batch norms do not fold.")
        _make_constant(network.to(memory_format=torch.channels_last))


def fold_batch_norms(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, getattr(norm, "act", nn.Identity()))  # timm's norms activate too.


def _make_constant(network: nn.Module) -> None:
    for module in network.modules():
        for name, tensor in [*module.named_parameters(recurse=False), *module.named_buffers(recurse=False)]:
            delattr(module, name)
            module.register_buffer(name, tensor.detach(), persistent=False)
