"""The slimmed GoogLeNet that types asphalt cracks, and the plain one that it is compared with."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import GoogLeNet

from ml.networks.parts import Normalise, conv

# Six of GoogLeNet's nine modules, in three stages. For each, the width of the 1x1 path, the two widths
# of the 3x3 path and of the 5x5 path, and the width of the pooled path.
STAGES = (
    ((64, 96, 128, 16, 32, 32), (128, 128, 192, 32, 96, 64)),
    ((192, 96, 208, 16, 48, 64), (256, 160, 320, 32, 128, 128)),
    ((256, 160, 320, 32, 128, 128), (384, 192, 384, 48, 128, 128)),
)
AUXILIARY_SAY = 0.3


class Typer(nn.Module):
    """Gives (batch, kinds, 1, 1) logits. Neither has pretrained weights in timm."""

    def loss(self, pixels: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self(pixels).flatten(1).float(), labels)


class SlimGoogLeNet(Typer):
    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__()
        layers = [Normalise(), conv(3, 32, 3, stride=2), conv(32, 32, 3), conv(32, 64, 3)]  # For the 7x7.
        layers += [nn.MaxPool2d(3, 2, 1), conv(64, 64, 1), conv(64, 192, 3)]
        inputs = 192
        for stage in STAGES:
            layers.append(nn.MaxPool2d(3, 2, 1))
            for widths in stage:
                layers.append(_Inception(inputs, *widths))
                inputs = widths[0] + widths[2] + widths[4] + widths[5]
        self.layers = nn.Sequential(*layers)
        self.head = nn.Sequential(nn.Dropout(0.4), nn.Conv2d(inputs, outputs, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return self.head(self.layers(pixels).mean((2, 3), keepdim=True))


class _Inception(nn.Module):
    """Two 3x3 convolutions stand for the 5x5."""

    def __init__(self, inputs: int, one: int, to3: int, three: int, to5: int, five: int, pooled: int) -> None:
        super().__init__()

        def path(*layers: tuple[int, int, int]) -> list[nn.Module]:
            return [conv(*layer, nn.LeakyReLU) for layer in layers]

        self.paths = nn.ModuleList(
            nn.Sequential(*layers)
            for layers in (
                path((inputs, one, 1)),
                path((inputs, to3, 1), (to3, three, 3)),
                path((inputs, to5, 1), (to5, five, 3), (five, five, 3)),
                [nn.MaxPool2d(3, 1, 1), *path((inputs, pooled, 1))],
            )
        )

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([path(features) for path in self.paths], 1)


class PlainGoogLeNet(Typer):
    """torchvision's, with its two auxiliary classifiers."""

    def __init__(self, outputs: int, *, pretrained: bool = False) -> None:
        super().__init__()
        self.normalise = Normalise()
        self.network = GoogLeNet(outputs, init_weights=False, dropout=0.4)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.network(self.normalise(pixels))[..., None, None]

    def loss(self, pixels: Tensor, labels: Tensor) -> Tensor:
        if not self.training:
            return super().loss(pixels, labels)
        main, *auxiliary = (
            functional.cross_entropy(logits.float(), labels)
            for logits in self.network(self.normalise(pixels))
        )
        return main + AUXILIARY_SAY * sum(auxiliary)
