"""U-Net, as the published method for a corroded bar's section uses it: 31.0 million parameters."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.networks.parts import Normalise, conv

WIDTHS = (64, 128, 256, 512, 1024)


class UNet(nn.Module):
    """It has no pretrained form."""

    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.down = nn.ModuleList(map(_twice, (3, *WIDTHS[:-1]), WIDTHS))
        self.widen = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in WIDTHS[-2::-1])
        self.up = nn.ModuleList(_twice(2 * width, width) for width in WIDTHS[-2::-1])
        self.head = nn.Conv2d(WIDTHS[0], outputs, 1)

    def forward(self, pixels: Tensor) -> Tensor:
        stages = [self.down[0](self.normalise(pixels))]
        for stage in self.down[1:]:
            stages.append(stage(functional.max_pool2d(stages[-1], 2)))
        features = stages.pop()
        for widen, up in zip(self.widen, self.up, strict=True):
            features = up(torch.cat([stages.pop(), widen(features)], 1))
        return self.head(features)


def _twice(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(conv(inputs, outputs, 3), conv(outputs, outputs, 3))
