"""ImageNet encoders that several published networks share."""

import sys
from itertools import groupby
from typing import Any

import timm
from huggingface_hub.errors import EntryNotFoundError
from torch import nn
from torchvision.models.vgg import cfgs, make_layers
from torchvision.ops import FrozenBatchNorm2d

VGGS = {16: "vgg16.tv_in1k", 19: "vgg19.tv_in1k"}
RESNETS = {50: "resnet50.tv_in1k", 101: "resnet101.tv_in1k"}


def vgg_stages(depth: int, *, pretrained: bool) -> nn.ModuleList:
    """Its five runs of convolutions and ReLUs, without the pooling between them."""
    stages = _stages_of(make_layers(cfgs[{16: "D", 19: "E"}[depth]]))
    for layer in stages.modules():
        if isinstance(layer, nn.Conv2d) and layer.bias is not None:
            # A layer that VGG16 lacks begins by changing nothing.
            (nn.init.dirac_ if pretrained else nn.init.kaiming_normal_)(layer.weight)
            nn.init.zeros_(layer.bias)
    if pretrained:
        known: Any = _published(VGGS[depth], VGGS[16]) or timm.create_model(VGGS[16], True)
        stages.load_state_dict(_stages_of(known.features).state_dict(), strict=False)
    return stages


def _stages_of(layers: nn.Sequential) -> nn.ModuleList:
    runs = groupby(layers, lambda layer: isinstance(layer, nn.MaxPool2d))
    return nn.ModuleList(nn.Sequential(*run) for is_pool, run in runs if not is_pool)


def frozen_resnet(depth: int, *, pretrained: bool) -> Any:
    """Its four stages' features. What came with ImageNet's weights does not learn."""
    options: dict[str, Any] = {
        "features_only": True,
        "out_indices": (1, 2, 3, 4),
        "norm_layer": _FixedNorm,
        "zero_init_last": False,
    }
    if pretrained and (encoder := _published(RESNETS[depth], RESNETS[50], **options)):
        return encoder.requires_grad_(False)
    encoder = timm.create_model(RESNETS[depth], **options)
    known = frozen_resnet(50, pretrained=True).state_dict() if pretrained else {}
    for name, weights in encoder.named_parameters():
        weights.requires_grad_(name not in known)
        if ".conv3" in name:
            nn.init.zeros_(weights)  # A block that is not pretrained begins by changing nothing.
    encoder.load_state_dict(known, strict=False)
    return encoder


class _FixedNorm(FrozenBatchNorm2d):
    def __init__(self, width: int, **placement: object) -> None:
        super().__init__(width)


def _published(name: str, shallower: str, **options: Any) -> nn.Module | None:
    """None where the hub lacks the deeper encoder, as mirrors of it often do."""
    try:
        return timm.create_model(name, pretrained=True, **options)
    except EntryNotFoundError:
        if name == shallower:
            raise
        print(f"The weights of {name} are not to be had, so it is grown from {shallower}.", file=sys.stderr)
        return None
