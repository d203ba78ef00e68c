"""The rebar network: where the cut ends are, and the sound steel of the one in the middle."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv, speed_up_training

ENCODER = "mobilenetv4_conv_small.e2400_r224_in1k"


class RebarNet(nn.Module):
    """A U-Net on MobileNetV4-small, whose decoder stops at stride 4 and predicts 4x4 pixels a cell.

    The first output marks the core of every end, which keeps touching bars apart. The second is
    read on a crop round one end, and marks that end's steel and none of its neighbours'.
    """

    def __init__(self, *, pretrained: bool = False) -> None:
        super().__init__()
        encoder = timm.create_model(ENCODER, pretrained=pretrained)
        part = encoder.get_submodule
        speed_up_training(encoder)
        self.normalise = Normalise()
        self.down = nn.ModuleList(
            [
                nn.Sequential(part("conv_stem"), part("bn1"), part("blocks.0")),
                part("blocks.1"),
                part("blocks.2"),
                nn.Sequential(part("blocks.3.0"), part("blocks.3.1"), part("blocks.3.2")),
            ]
        )
        self.from32 = conv(128, 96, 1)
        self.up = nn.ModuleList(
            [
                nn.Sequential(conv(96, 64, 3), conv(64, 64, 3)),
                nn.Sequential(conv(64, 48, 3), conv(48, 32, 1)),
                nn.Sequential(conv(32, 32, 3), conv(32, 32, 3)),
            ]
        )
        self.off_centre = nn.Conv2d(1, 96, 1)
        self.head = nn.Conv2d(32, 2 * 16, 1)
        assert self.head.bias is not None
        nn.init.constant_(self.head.bias, -1.5)

    def forward(self, pixels: Tensor) -> Tensor:
        """RGB levels 0-255 as (batch, 3, h, w), h and w multiples of 32, to (batch, 2, h, w) logits."""
        stages = [self.normalise(pixels)]
        for stage in self.down:
            stages.append(stage(stages[-1]))
        features = self.from32(stages.pop())
        features = features + self.off_centre(_off_centre(features))
        for up in self.up:
            features = up(stages.pop() + functional.interpolate(features, scale_factor=2.0))
        return functional.pixel_shuffle(self.head(features), 4)


def _off_centre(features: Tensor) -> Tensor:
    """Each cell's squared distance from the middle, where 1 is the middle of a side."""
    rows, columns = (
        (2 * torch.arange(count, device=features.device) + 1) / count - 1 for count in features.shape[2:]
    )
    return (rows[:, None] ** 2 + columns**2)[None, None]
