"""The context network: corrosion and spalling on a shrunken photo."""

import timm
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv, speed_up_training

ENCODER = "mobilenetv3_large_100.ra_in1k"


class AreaNet(nn.Module):
    """MobileNetV3-large to stride 32 under a narrow feature pyramid."""

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=pretrained)
        part = encoder.get_submodule
        speed_up_training(encoder)
        self.normalise = Normalise()
        self.down = nn.ModuleList(
            [
                nn.Sequential(part("conv_stem"), part("bn1"), part("blocks.0"), part("blocks.1")),
                part("blocks.2"),
                nn.Sequential(part("blocks.3"), part("blocks.4")),
                # The stage's other two blocks would double the size of the weights.
                part("blocks.5.0"),
            ]
        )
        self.across = nn.ModuleList(
            conv(inputs, outputs, 1) for inputs, outputs in ((160, 96), (112, 96), (40, 64), (24, 32))
        )
        self.up = nn.ModuleList([conv(96, 96, 3), conv(96, 64, 3), conv(64, 32, 3), conv(32, 32, 3)])
        self.head = nn.Conv2d(32, 2, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -2.0)

    def forward(self, pixels: Tensor) -> Tensor:
        """RGB levels 0-255 as (batch, 3, h, w), h and w multiples of 32, to (batch, 2, h, w) logits."""
        stages = [self.normalise(pixels)]
        for stage in self.down:
            stages.append(stage(stages[-1]))
        features = self.up[0](self.across[0](stages.pop()))
        for across, up in zip(self.across[1:], self.up[1:], strict=True):
            features = up(across(stages.pop()) + functional.interpolate(features, scale_factor=2.0))
        return functional.interpolate(self.head(features), scale_factor=4.0, mode="bilinear")
