"""M-Unet: a U-Net decoder on a trimmed MobileNetV2, with LeakyReLU throughout."""

from functools import partial
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv

ENCODER = "mobilenetv2_100.ra_in1k"
DECODER_WIDTHS = (256, 128, 64, 32, 16)
_leaky = partial(nn.LeakyReLU, 0.01)


class MUnet(nn.Module):
    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__()
        self.normalise = Normalise()
        encoder: Any = timm.create_model(ENCODER, pretrained, features_only=True, act_layer=_leaky)
        *skips, inputs = encoder.feature_info.channels()
        self.encoder = encoder
        self.decoder = nn.ModuleList()
        for skip, width in zip([*skips[::-1], 0], DECODER_WIDTHS, strict=True):
            self.decoder.append(
                nn.Sequential(conv(inputs + skip, width, 3, _leaky), conv(width, width, 3, _leaky))
            )
            inputs = width
        self.head = nn.Conv2d(inputs, outputs, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -3.0)  # Cracks are rare.

    def forward(self, pixels: Tensor) -> Tensor:
        *skips, features = self.encoder(self.normalise(pixels))
        for block in self.decoder:
            features = functional.interpolate(features, scale_factor=2.0)
            features = block(torch.cat([features, skips.pop()], dim=1) if skips else features)
        return self.head(features)
