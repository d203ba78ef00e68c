"""The pavement network: the type of cracking in one window of road, and where the cracks run."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv
from ml.pavement.kinds import KINDS

ENCODER = "convnext_atto.d2_in1k"


class PavementNet(nn.Module):
    """ConvNeXt-Atto to stride 16, with a head for the kind and a light decoder for the cracks."""

    rate_shares = {"down": 0.15}

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        part = timm.create_model(ENCODER, pretrained=pretrained, drop_path_rate=0.1).get_submodule
        self.normalise = Normalise()
        self.down = nn.ModuleList(
            [nn.Sequential(part("stem"), part("stages.0")), part("stages.1"), part("stages.2")]
        )
        self.widen = conv(160, 256, 1)
        self.kinds = nn.Sequential(nn.Dropout(0.2), nn.Conv2d(512, len(KINDS) + 1, 1))
        self.across = nn.ModuleList(conv(inputs, 32, 1) for inputs in (256, 80, 40))
        self.up = nn.ModuleList([conv(32, 32, 3), conv(32, 32, 3)])
        self.cracks = nn.Conv2d(32, 4, 1)
        assert self.cracks.bias is not None
        nn.init.constant_(self.cracks.bias, -3.0)

    def forward(self, pixels: Tensor) -> Tensor:
        """Levels 0-255 as (batch, 3, h, w) to (batch, 7, h/2, w/2) logits.

        The first six are the same all over: each kind, then `not a road`. The last marks the cracks.
        """
        stages = [self.normalise(pixels)]
        for stage in self.down:
            stages.append(stage(stages[-1]))
        features = self.widen(stages.pop())
        # A lone crack shows in the maximum, and a network of them in the mean.
        pooled = [features.mean((2, 3), keepdim=True), features.amax((2, 3), keepdim=True) / 4]
        kinds = self.kinds(torch.cat(pooled, 1))
        features = self.across[0](features)
        for across, up in zip(self.across[1:], self.up, strict=True):
            features = up(across(stages.pop()) + functional.interpolate(features, scale_factor=2.0))
        cracks = functional.pixel_shuffle(self.cracks(features), 2)
        return torch.cat([kinds.expand(-1, -1, *cracks.shape[2:]), cracks], 1)
