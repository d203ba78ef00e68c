"""The peer for speed: a U-Net decoder on a trimmed MobileNetV2, with LeakyReLU throughout.

Only its time is measured, so it needs no trained weights.
"""

from functools import partial

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

TILE_PX = 512
DECODER_CHANNELS = (256, 128, 64, 32, 16)


class MUnet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        activation = partial(nn.LeakyReLU, 0.01)
        self.encoder = timm.create_model("mobilenetv2_100", features_only=True, act_layer=activation)
        *skips, inputs = self.encoder.feature_info.channels()  # type: ignore[union-attr,operator]
        self.decoder = nn.ModuleList()
        for skip, outputs in zip([*skips[::-1], 0], DECODER_CHANNELS, strict=True):
            layers: list[nn.Module] = []
            for channels in (inputs + skip, outputs):
                layers += [
                    nn.Conv2d(channels, outputs, 3, padding=1, bias=False),
                    nn.BatchNorm2d(outputs),
                    activation(inplace=True),
                ]
            self.decoder.append(nn.Sequential(*layers))
            inputs = outputs
        self.head = nn.Conv2d(inputs, 1, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        *skips, features = self.encoder(pixels)
        for block in self.decoder:
            features = functional.interpolate(features, scale_factor=2.0)
            features = block(torch.cat([features, skips.pop()], dim=1) if skips else features)
        logits: Tensor = self.head(features)
        return logits
